/** Facts about files on this machine. */
import {
  closeSync,
  constants,
  lstatSync,
  openSync,
  readdirSync,
  readSync,
  type Stats,
  statSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { looseName, realPathOf, SCHEME } from "./paths.ts";

/** Gives nothing where `look` throws. */
export function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** These two give undefined for whatever cannot be reached. */
export const tryLstat = (path: string): Stats | undefined =>
  attempt(() => lstatSync(path, { throwIfNoEntry: false }));
export const tryStat = (path: string): Stats | undefined =>
  attempt(() => statSync(path, { throwIfNoEntry: false }));

export const isFolder = (path: string): boolean => tryStat(path)?.isDirectory() === true;

/** A file's first bytes. It does not wait for a FIFO's writer. */
export function readHead(path: string, bytes: number): Buffer {
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const head = Buffer.allocUnsafe(bytes);
    return head.subarray(0, readSync(descriptor, head));
  } finally {
    closeSync(descriptor);
  }
}

/** An absolute path in the letter case that it has on a disk that ignores case. */
export function spelledAsOnDisk(path: string): string {
  if (dirname(path) === path) return path;
  const [parent, name] = [spelledAsOnDisk(dirname(path)), basename(path)];
  const otherCase = name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase();
  const mayDiffer =
    otherCase !== name && tryLstat(join(parent, otherCase)) && tryLstat(join(parent, name));
  const names = mayDiffer ? (attempt(() => readdirSync(parent)) ?? []) : [];
  const onDisk = names.includes(name)
    ? name
    : names.find((one) => looseName(one) === looseName(name));
  return join(parent, onDisk ?? name);
}

/** With links resolved, and one spelling. It need not exist yet. A URL stays as it is. */
export const canonicalPath = (path: string): string =>
  SCHEME.test(path) ? path : spelledAsOnDisk(realPathOf(path));

/** Windows' inode numbers do not fit a double, and some of its network drives give 0 for all. */
export const identityFrom = ({ dev, ino }: { dev: bigint; ino: bigint }): string | undefined =>
  ino === 0n ? undefined : `${dev}:${ino}`;

/** For a path that is spelt as on the disk, as a listing's are. */
export const rawIdentityOf = (path: string): string | undefined =>
  attempt(() => identityFrom(statSync(path, { bigint: true })) ?? path);

/**
 * The same for any two ways to one file or folder, through links and mounts. FUSE numbers each
 * spelling of a name apart, so the disk's own spelling is asked about.
 */
export const identityOf = (path: string): string | undefined =>
  attempt(() => rawIdentityOf(canonicalPath(path)));
