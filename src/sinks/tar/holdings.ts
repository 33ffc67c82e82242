/**
 * Finds a source's already rendered picture in the tar shards of earlier runs. When a row is
 * inserted into a list, later rows move to other shards. Reusing their stored pictures avoids
 * fetching and rendering them again.
 */
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { groupBy } from "../../basics/collections.ts";
import { Digests } from "../../basics/digests.ts";
import { sha256 } from "../../basics/sha256.ts";
import type { Store } from "../../store/store.ts";
import type { ShardOrigin } from "./origin.ts";
import { ShardFiles } from "./shard-files.ts";
import type { ShardLine } from "./table.ts";

/**
 * What an earlier run stored for a source. `line` is the source's line in the shard's .jsonl table.
 * `origin` says which input and options the shard was made with.
 */
export interface StoredRow {
  line: ShardLine;
  origin: ShardOrigin;
  /**
   * The path of a temporary copy of the picture. It is set only if the picture was found in a
   * different shard from the one that the source now belongs to.
   */
  copy?: string;
}

export class Holdings {
  /** Maps each source that has a picture to its shard's number. It is built on first use. */
  private index?: Digests;

  constructor(
    private readonly store: Store,
    private readonly shards: number[],
    /** The file extension of the pictures in the shards. */
    private readonly extension: string,
  ) {}

  /**
   * Looks for these sources in the stored shards, except in the shard whose number is `own`. Each
   * picture that is found is copied to a temporary file. Returns a map from each found source to
   * its stored row.
   */
  async find(sources: string[], own: number): Promise<Map<string, StoredRow>> {
    const found = new Map<string, StoredRow>();
    if (sources.length === 0 || this.shards.every((number) => number === own)) return found;
    const index = this.index ?? (await this.makeIndex());
    for (const [number, ids] of groupBy(new Set(sources), (id) => index.rowOf(sha256(id)))) {
      if (number === undefined || number === own) continue;
      const files = new ShardFiles(this.store, number);
      const contents = await files.contents();
      if (!contents) continue;
      const archive = await files.openArchive();
      try {
        for (const id of ids) {
          const line = contents.table.lineOf(id);
          const [picture, json] = [this.extension, "json"].map((one) => `${line?.key}.${one}`);
          // Another run may have replaced the tar after we read its .jsonl table. So use the
          // picture only if the sample's .json in the tar still equals its line in the table.
          if (
            !line ||
            !archive.has(picture) ||
            `${archive.read(json)}` !== contents.table.textOf(line)
          )
            continue;
          const copy = join(this.store.scratch, randomUUID());
          if (!this.store.options.dryRun) writeFileSync(copy, archive.read(picture));
          found.set(id, { line, origin: contents.origin, copy });
        }
      } finally {
        archive.close();
      }
    }
    return found;
  }

  private async makeIndex(): Promise<Digests> {
    this.index = new Digests();
    for (const number of this.shards) {
      const contents = await new ShardFiles(this.store, number).contents();
      for (const { source } of contents?.table.pictures ?? []) {
        const digest = sha256(source);
        if (this.index.rowOf(digest) === undefined) this.index.add(digest, number);
      }
    }
    return this.index;
  }
}
