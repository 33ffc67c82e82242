/**
 * Writes and removes single files in a local folder, after checking that no original or edited file
 * would be lost. It is for folders that have no journal of outputs: a built site, a folder of saved
 * pages, or the folder of a run's one output file.
 */
import { randomUUID } from "node:crypto";
import { constants, copyFileSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeError } from "../basics/errors.ts";
import { remove } from "../basics/move.ts";
import { sha256OfFile } from "../basics/sha256.ts";
import type { Dimensions } from "../plan/geometry.ts";
import { HASH_LENGTH } from "../plan/naming.ts";
import { Guard, type Measure } from "./guard.ts";
import { LocalStorage } from "./local/storage.ts";
import { verdict } from "./verdict.ts";

export interface GuardedFolderOptions {
  /** The folder for temporary files, so that a killed run leaves none among the user's files. */
  scratch: string;
  force: boolean;
  measure: Measure;
}

/** What is known about a file that is being written. */
export interface WriteHints {
  /**
   * The hashes of the versions that thumbs wrote to this path before. An existing file that has one
   * of these hashes is replaced even without `force`.
   */
  earlier?: string[];
  /** The capture time of the picture that it was made from. */
  taken?: string;
  /**
   * The source picture's size in pixels. If it is set, an existing picture is replaced only if it
   * looks like a smaller copy of the source, even with `force`.
   */
  sourceSize?: Dimensions;
}

/**
 * A local folder whose files are checked before they are replaced or removed. Each `key` is a
 * file's path relative to the folder, with `/` as the separator. A write that is refused throws a
 * `ThumbsError`.
 */
export class GuardedFolder {
  readonly storage: LocalStorage;
  readonly guard: Guard;

  constructor(
    folder: string,
    private readonly options: GuardedFolderOptions,
  ) {
    this.storage = new LocalStorage(folder);
    this.guard = new Guard(this.storage, options.scratch, options.measure);
  }

  /** Copies the file at `path` to `key`, unless the same bytes are there already. */
  async copy(
    key: string,
    path: string,
    { earlier = [], ...source }: WriteHints = {},
  ): Promise<void> {
    const { storage, guard, options } = this;
    await this.withTemporary(key, async (temporary) => {
      const stored = storage.stat(key);
      const bytes = statSync(path).size;
      const replacement = { path, bytes, hash: await sha256OfFile(path, bytes), ...source };
      const found = await guard.inspect(key, { hashes: earlier, trusted: [] }, replacement);
      const facts = { found, force: options.force };
      if ((await guard.mayReplace(key, facts, replacement)) === "adopt") return;
      mkdirSync(storage.root, { recursive: true });
      storage.prepare(key, false);
      copyFileSync(path, temporary, constants.COPYFILE_FICLONE);
      await storage.put(key, temporary, stored);
    });
  }

  /** Like `copy`, for bytes in memory. */
  write(key: string, data: Uint8Array | string, hints?: WriteHints): Promise<void> {
    return this.withTemporary(key, (temporary) => {
      writeFileSync(temporary, data);
      return this.copy(key, temporary, hints);
    });
  }

  /**
   * Removes a file if its name holds the hash of its content, which shows that it is an unedited
   * output. Returns whether it was removed, or in a dry run whether it would be.
   */
  async removeHashed(key: string, dryRun: boolean): Promise<boolean> {
    const { storage, guard } = this;
    const stored = storage.stat(key);
    // Only regular files are removed. A file whose path goes through a link to a folder is also
    // kept, since it may lie anywhere on the disk.
    if (stored?.kind !== "file" || storage.locate(key) !== join(storage.root, key)) return false;
    const hash = (await guard.hashOf(key, stored)).slice(0, HASH_LENGTH);
    const found = key.includes(hash) ? "our output" : "unknown file";
    if (verdict("prune", { found, isSource: guard.isSource(key) }) !== "allow") return false;
    if (!dryRun) await storage.remove(key, stored);
    return true;
  }

  private async withTemporary(key: string, use: (path: string) => Promise<void>): Promise<void> {
    const temporary = join(this.options.scratch, `.thumbs-${randomUUID()}`);
    try {
      mkdirSync(this.options.scratch, { recursive: true });
      await use(temporary);
    } catch (error) {
      throw writeError(error, key);
    } finally {
      remove(temporary);
    }
  }
}
