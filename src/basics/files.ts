/** Helpers that look at local files: their stats, first bytes, real paths and identity. */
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

/** Returns what `look` returns, or undefined if it throws. */
export function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** `tryLstat` and `tryStat` return undefined for a path that is missing or cannot be reached. */
export const tryLstat = (path: string): Stats | undefined =>
  attempt(() => lstatSync(path, { throwIfNoEntry: false }));
export const tryStat = (path: string): Stats | undefined =>
  attempt(() => statSync(path, { throwIfNoEntry: false }));

export const isFolder = (path: string): boolean => tryStat(path)?.isDirectory() === true;

/**
 * Reads a file's first bytes. The file is opened without blocking, so a named pipe cannot hang the
 * call.
 */
export function readHead(path: string, bytes: number): Buffer {
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const head = Buffer.allocUnsafe(bytes);
    return head.subarray(0, readSync(descriptor, head));
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Returns an absolute path with the letter case that it has on disk, which can differ where the
 * disk ignores case.
 */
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

/**
 * Resolves links and letter case, so that one place always gives one path. The path need not exist,
 * and a URL is returned unchanged.
 */
export const canonicalPath = (path: string): string =>
  SCHEME.test(path) ? path : spelledAsOnDisk(realPathOf(path));

/**
 * Returns a file's id, made of its device and inode numbers. They are bigints because Windows'
 * inode numbers do not fit a double. Returns undefined for inode 0, which some network drives
 * report for every file.
 */
export const identityFrom = ({ dev, ino }: { dev: bigint; ino: bigint }): string | undefined =>
  ino === 0n ? undefined : `${dev}:${ino}`;

/**
 * Returns a file's id, like `identityOf`, but is quicker because it does not make the path
 * canonical. The path must already have the disk's letter case, as a path from a folder listing
 * does.
 */
export const rawIdentityOf = (path: string): string | undefined =>
  attempt(() => identityFrom(statSync(path, { bigint: true })) ?? path);

/**
 * Returns an id that is equal for any two paths to one file or folder, through links and mounts.
 * The path is made canonical first, because FUSE gives each spelling of a name its own inode.
 */
export const identityOf = (path: string): string | undefined =>
  attempt(() => rawIdentityOf(canonicalPath(path)));
