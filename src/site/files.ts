/** Reads and changes a site's files. Each change is one rename, so a crash leaves no half of one. */
import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join, posix } from "node:path";
import { getEncoding } from "encoding-sniffer";
import { writeError } from "../basics/errors.ts";
import { tryLstat } from "../basics/files.ts";
import { shortHash } from "../basics/hash.ts";
import { move, remove } from "../basics/move.ts";
import type { Output } from "../report/results.ts";
import type { Site } from "./site.ts";

export interface PageText {
  /** Unless it is UTF-16, a character for each byte: markup is ASCII, and no byte can be lost. */
  text: string;
  encoding: string;
  bytesOf(text: string): Buffer;
}

export function readPage(file: string): PageText {
  const bytes = fs.readFileSync(file);
  const start = bytes.toString("latin1", 0, 2);
  const isBigEndian = start === "\xfe\xff" || start[0] === "\0";
  if (isBigEndian || start === "\xff\xfe" || start[1] === "\0") {
    const swap = (units: Buffer): Buffer => (isBigEndian ? units.swap16() : units);
    const end = bytes.length - (bytes.length % 2);
    const bytesOf = (text: string): Buffer =>
      Buffer.concat([swap(Buffer.from(text, "utf16le")), bytes.subarray(end)]);
    return { text: swap(bytes.subarray(0, end)).toString("utf16le"), encoding: "UTF-16", bytesOf };
  }
  const defaultEncoding = isUtf8(bytes) ? "UTF-8" : "windows-1252";
  const encoding = getEncoding(bytes, { defaultEncoding, maxBytes: 8192 });
  return { text: bytes.toString("latin1"), encoding, bytesOf: (all) => Buffer.from(all, "latin1") };
}

/** Whatever could be the `{hash}` of a name. */
export const hashesIn = (text: string): string[] =>
  (text.match(/[\da-f]{10,}/g) ?? []).flatMap((run) =>
    Array.from({ length: run.length - 9 }, (_, at) => run.slice(at, at + 10)),
  );

/** Writes in the cache, so that a killed run leaves nothing in the site. */
function place(cache: string, file: string, write: (temporary: string) => void): void {
  const temporary = join(cache, `.thumbs-${randomUUID()}`);
  try {
    fs.mkdirSync(cache, { recursive: true });
    write(temporary);
    move(temporary, file);
  } catch (error) {
    remove(temporary);
    throw error;
  }
}

export const replacePage = ({ cache }: Site, file: string, bytes: Buffer): void =>
  place(cache, file, (temporary) => {
    fs.writeFileSync(temporary, bytes);
    fs.chmodSync(temporary, fs.statSync(file).mode);
  });

export function publish(site: Site, { path, bytes }: Output): void {
  try {
    const file = join(site.folderAt(posix.dirname(path)), posix.basename(path));
    // The name holds the content's hash, so a file that has it is this one, or a copy cut short.
    if (tryLstat(file)?.size === bytes) return;
    fs.mkdirSync(dirname(file), { recursive: true });
    place(site.cache, file, (temporary) =>
      fs.copyFileSync(join(site.cache, path), temporary, fs.constants.COPYFILE_FICLONE),
    );
  } catch (error) {
    throw writeError(error, path);
  }
}

/** Only a file whose name holds its content's hash is an unedited output. Gives whether it was. */
export function removeOutput(root: string, path: string, dryRun: boolean): boolean {
  const file = join(root, path);
  if (!tryLstat(file)?.isFile() || fs.realpathSync(file) !== file) return false;
  if (!path.includes(shortHash(fs.readFileSync(file)).slice(0, 10))) return false;
  if (!dryRun) remove(file);
  return true;
}
