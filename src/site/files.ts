/** Reads and writes a site's files. */
import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import {
  chmodSync,
  constants,
  lstatSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { copyFile, rename } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { writeError } from "../basics/errors.ts";
import type { Output } from "../report/results.ts";
import type { Site } from "./site.ts";

export interface Text {
  text: string;
  encoding: BufferEncoding;
}

/** In an encoding that gives every byte back, whichever the file is really in. */
export function readText(file: string): Text {
  const bytes = readFileSync(file);
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  const encoding = isUtf16 ? "utf16le" : isUtf8(bytes) ? "utf8" : "latin1";
  return { text: bytes.toString(encoding), encoding };
}

/** In one step, so that neither a reader nor a crash meets half a page. */
export async function replaceText(file: string, { text, encoding }: Text): Promise<void> {
  const temporary = join(dirname(file), `.thumbs-${randomUUID()}`);
  try {
    writeFileSync(temporary, text, encoding);
    chmodSync(temporary, statSync(file).mode);
    // Over an existing file, this is the step that waits for the disk.
    await rename(temporary, file);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** Gives a function that copies an output from the cache into the site. */
export function publisher(site: Site, cache: string): (output: Output) => Promise<void> {
  const folders = new Map<string, string>();
  return async ({ path, bytes }) => {
    try {
      const { dir, base } = posix.parse(path);
      let folder = folders.get(dir);
      if (folder === undefined) {
        folder = site.folderAt(dir);
        mkdirSync(folder, { recursive: true });
        folders.set(dir, folder);
      }
      const file = join(folder, base);
      // The name holds the content's hash, so a file that has it is this one, or a copy cut short.
      // No page refers to it until it is whole.
      const existing = lstatSync(file, { throwIfNoEntry: false });
      if (existing?.size === bytes) return;
      if (existing) rmSync(file);
      await copyFile(join(cache, path), file, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    } catch (error) {
      throw writeError(error, path);
    }
  };
}
