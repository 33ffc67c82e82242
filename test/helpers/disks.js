// Mounts for tests, which take root.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const succeeds = (program, ...args) => spawnSync(program, args).status === 0;

/** Mounts an empty exFAT image until the process ends. Gives nothing where that cannot be done. */
export function exfatDisk() {
  const home = mkdtempSync(join(tmpdir(), "thumbs-exfat-"));
  const [image, mount] = [join(home, "image"), join(home, "mount")];
  writeFileSync(image, "");
  truncateSync(image, 256 << 20);
  mkdirSync(mount);
  const device =
    succeeds("mkfs.exfat", image) &&
    `${spawnSync("losetup", ["-f", "--show", image]).stdout ?? ""}`.trim();
  const isMounted = Boolean(device) && succeeds("mount.exfat-fuse", device, mount);
  process.on("exit", () => {
    if (isMounted) execFileSync("umount", ["--lazy", mount]);
    if (device) execFileSync("losetup", ["-d", device]);
    rmSync(home, { recursive: true });
  });
  return isMounted ? mount : undefined;
}

/** A command prefix under which `folder` is at `alias` too, as with two Docker volumes. */
export const withSecondMount = (folder, alias) => [
  ...["unshare", "--mount", ...(process.getuid?.() === 0 ? [] : ["--map-root-user"]), "sh", "-c"],
  ...['mount --bind "$1" "$2" && shift 2 && exec "$@"', "sh", folder, alias],
];

export const canMountTwice = succeeds(...withSecondMount(tmpdir(), tmpdir()), "true");
