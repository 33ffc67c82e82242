/** Finds the picture that any stored shard holds for a row, so that rows keep theirs as they move. */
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

/** What a stored shard has for a row. */
export interface Held {
  line: ShardLine;
  origin: ShardOrigin;
  /** Where its picture has been copied to, if that is in another shard than the row now is. */
  copy?: string;
}

export class Holdings {
  /** The shard of each source that has a picture. It is made when a row is first missed. */
  private index?: Digests;

  constructor(
    private readonly store: Store,
    private readonly shards: number[],
    /** Of the pictures. */
    private readonly extension: string,
  ) {}

  /** What other shards than `own` hold for these sources. */
  async find(sources: string[], own: number): Promise<Map<string, Held>> {
    const found = new Map<string, Held>();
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
          // The shard may have been written again between the two reads.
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
