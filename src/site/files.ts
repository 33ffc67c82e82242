/** Reads a site's pages and style sheets, and puts new files into it. */
import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join, posix } from "node:path";
import { getEncoding } from "encoding-sniffer";
import { writeError } from "../basics/errors.ts";
import { shortHash } from "../basics/hash.ts";
import { move, remove } from "../basics/move.ts";
import { HASH_LENGTH } from "../plan/naming.ts";
import { measure } from "../run/measure.ts";
import { GuardedFolder } from "../store/guarded-folder.ts";
import type { BuiltSite } from "./site.ts";

export interface SiteText {
  /**
   * The file's text. A UTF-16 file is decoded properly. Any other file is read as one character for
   * each byte, which is enough because its markup is ASCII. The markup can then be edited without
   * changing any other byte by accident.
   */
  text: string;
  encoding: string;
  /** Turns an edited `text` back into the file's bytes. */
  bytesOf(text: string): Buffer;
}

export function readText(file: string): SiteText {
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

/** Lists every run of ten hex digits, since any of them could be the `{hash}` in an output's name. */
export const hashesIn = (text: string): string[] =>
  (text.match(/[\da-f]{10,}/g) ?? []).flatMap((run) =>
    Array.from({ length: run.length - 9 }, (_, at) => run.slice(at, at + 10)),
  );

/**
 * Makes all the changes to a site. Each file is written in the cache and then renamed into place,
 * so a killed run leaves no half-written file. Pages are replaced directly. Every other file goes
 * through `GuardedFolder`, which first checks that the existing file may be replaced.
 */
export class SiteWriter {
  private readonly inSite: GuardedFolder;
  private readonly inCache: GuardedFolder;
  private readonly dryRun: boolean;

  constructor(
    private readonly site: BuiltSite,
    { force, dryRun }: { force: boolean; dryRun: boolean },
  ) {
    this.inSite = new GuardedFolder(site.root, { scratch: site.cache, force, measure });
    this.inCache = new GuardedFolder(site.cache, { scratch: site.cache, force, measure });
    this.dryRun = dryRun;
  }

  /** Registers a picture that the site shows, so that it is never replaced or pruned. */
  protect(path: string): void {
    this.inSite.guard.protect({ location: join(this.site.root, path) });
  }

  /** Copies a file from the cache to the same path in the site. */
  async publish(path: string): Promise<void> {
    if (this.dryRun) return;
    try {
      this.site.checkFolder(posix.dirname(path));
    } catch (error) {
      throw writeError(error, path);
    }
    await this.inSite.copy(path, join(this.site.cache, path));
  }

  /**
   * Writes bytes into the site as `<stem>-<hash>.<extension>`, and returns that path. The file is
   * also written to the cache, so that `--prune` can tell later that thumbs made it.
   */
  async publishHashed(stem: string, extension: string, bytes: Buffer): Promise<string> {
    const path = `${stem}-${shortHash(bytes).slice(0, HASH_LENGTH)}.${extension}`;
    if (!this.dryRun) await this.inCache.write(path, bytes);
    await this.publish(path);
    return path;
  }

  /**
   * Removes an output from the site or the cache, unless someone has edited it. Returns whether the
   * file was removed, or in a dry run whether it would be.
   */
  removeOutput(from: "site" | "cache", path: string): Promise<boolean> {
    return (from === "site" ? this.inSite : this.inCache).removeHashed(path, this.dryRun);
  }

  replacePage(file: string, bytes: Buffer): void {
    if (this.dryRun) return;
    const temporary = join(this.site.cache, `.thumbs-${randomUUID()}`);
    try {
      fs.mkdirSync(this.site.cache, { recursive: true });
      fs.writeFileSync(temporary, bytes);
      fs.chmodSync(temporary, fs.statSync(file).mode);
      move(temporary, file);
    } finally {
      remove(temporary);
    }
  }
}
