// What a test may need of its platform. `TEST_WITHOUT=symlinks,signals` (or `all`) takes some away.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { folder, WITHOUT_PRIVILEGE } from "./command.js";

const succeeds = (program, ...args) => spawnSync(program, args).status === 0;

/** Whether the folder lists each of these names as it was written. */
function keepsNames(dir, ...names) {
  const bytes = names.map((name) => Buffer.from(name));
  for (const name of bytes) fs.writeFileSync(Buffer.concat([Buffer.from(`${dir}/`), name]), "");
  const listed = fs.readdirSync(dir, "buffer");
  return bytes.every((name) => listed.some((one) => one.equals(name)));
}

function fileWithMode(dir, mode) {
  fs.writeFileSync(join(dir, "file"), "");
  fs.chmodSync(join(dir, "file"), mode);
  return join(dir, "file");
}

function deniesReading(dir) {
  const read = "try { fs.readFileSync(process.argv[1]); process.exitCode = 1 } catch {}";
  return succeeds(...WITHOUT_PRIVILEGE, process.execPath, "-e", read, fileWithMode(dir, 0));
}

function makesLinks(dir) {
  fs.symlinkSync("target", join(dir, "link"));
  return true;
}

/** Each has its description, and a probe that is given an empty folder and may throw. */
const CAPABILITIES = {
  symlinks: ["symbolic links", makesLinks],
  modes: ["file modes", (dir) => (fs.statSync(fileWithMode(dir, 0o640)).mode & 0o777) === 0o640],
  permissions: ["modes that deny access (for root, through setpriv)", deniesReading],
  fifos: ["named pipes among files", (dir) => succeeds("mkfifo", join(dir, "pipe"))],
  letterCase: ["names that differ only in letter case", (dir) => keepsNames(dir, "a", "A")],
  unicodeForms: [
    "names that differ only in Unicode form",
    (dir) => keepsNames(dir, "\u00e9", "e\u0301"),
  ],
  anyCharacter: [
    'names with control characters and <>:"\\|?*',
    (dir) => keepsNames(dir, '\n\x1b<>:"\\|?*'),
  ],
  anyBytes: ["names that are not UTF-8", (dir) => keepsNames(dir, [0x61, 0xe9])],
  // Windows ends a process at once, whatever signal it is sent.
  signals: ["signals", () => process.platform !== "win32"],
  shell: ["/bin/sh", () => fs.existsSync("/bin/sh")],
  ulimit: ["a shell that can limit a file's size", () => succeeds("/bin/sh", "-c", "ulimit -f 64")],
  proc: ["/proc", () => fs.existsSync("/proc/self/task")],
  ps: ["a POSIX ps", () => succeeds("ps", "-A", "-o", "pid=,ppid=,stat=")],
  terminal: ["util-linux's script", (dir) => succeeds("script", "-qec", "true", join(dir, "log"))],
  tmpfs: ["tmpfs mounts", (dir) => succeeds("unshare", "-rm", "mount", "-t", "tmpfs", "x", dir)],
  linuxLoopback: [
    "Linux's loopback, which has 127.0.0.2 and stalls a handshake when the backlog is full",
    () => process.platform === "linux",
  ],
  tar: ["tar", () => succeeds("tar", "--version")],
  git: ["git", () => succeeds("git", "--version")],
  openssl: ["openssl", () => succeeds("openssl", "version")],
};

const takenAway = process.env.TEST_WITHOUT?.split(",") ?? [];
const probed = new Map();

export function has(name) {
  const [, probe] = CAPABILITIES[name];
  if (takenAway.includes(name) || takenAway.includes("all")) return false;
  try {
    if (!probed.has(name)) probed.set(name, probe(folder().root));
  } catch {
    probed.set(name, false);
  }
  return probed.get(name);
}

/** Options for `test`, which skip it with the reason. */
export function needs(...names) {
  const missing = names.filter((name) => !has(name));
  const reasons = missing.map((name) => `${name}: needs ${CAPABILITIES[name][0]}`);
  return { skip: missing.length > 0 && reasons.join("; ") };
}
