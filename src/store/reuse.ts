/**
 * Finds outputs that earlier runs made from the same bytes, so that a moved or copied source need
 * not be rendered again.
 */
import { randomUUID } from "node:crypto";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { addTo } from "../basics/collections.ts";
import { scratchError } from "../basics/errors.ts";
import { shortHash } from "../basics/hash.ts";
import { staysInside } from "../basics/paths.ts";
import type { ContentReader, Stamp } from "../basics/stamp.ts";
import type { Rendered, RenderedFile } from "../image/job.ts";
import type { Target } from "../plan/targets.ts";
import { type OutputConditions, serves } from "./freshness.ts";
import type { Entry } from "./journal-format.ts";
import { withFile } from "./storage.ts";
import type { Store } from "./store.ts";

/**
 * The most sets of byte ranges that are kept for each key in `layouts`. An earlier source's hash
 * covers only the ranges that its decoder read, so a new source must be hashed over the same ranges
 * to be compared with it. The number is limited because each set means reading the new source
 * again.
 */
const MAX_HASHES = 3;

interface Wanted extends OutputConditions {
  targets: Target[];
  placeholder: boolean;
}

/** An earlier output, and its bytes. */
interface Reusable {
  entry: Entry;
  data: Buffer;
}

/**
 * Returns two lookup keys for earlier sources that may have the same bytes. Both hold the recipe
 * and the file size, and the first also holds the mtime. That key comes first because a moved file
 * keeps its mtime.
 */
const layoutKeys = (recipe: string, { bytes, mtime }: Stamp): string[] => [
  `${recipe} ${bytes} ${mtime}`,
  `${recipe} ${bytes}`,
];

export class EarlierWork {
  private readonly byHash = new Map<string, Entry[]>();
  /**
   * Maps each key from `layoutKeys` to the earlier sources that have that key, keeping only one
   * source for each distinct set of hashed byte ranges. `find` hashes a new source over those same
   * ranges. A new source that matches no key is not read at all.
   */
  private readonly layouts = new Map<string, Entry["input"][]>();

  /** Indexes the journal as it is now. Entries that are recorded later are not found. */
  constructor(private readonly store: Store) {
    for (const entry of store.journal.entries()) {
      const { hash, ranges } = entry.input;
      if (hash === "") continue;
      for (const recipe of entry.keys) addTo(this.byHash, `${recipe} ${hash}`, entry);
      for (const key of entry.keys.flatMap((recipe) => layoutKeys(recipe, entry.input))) {
        const known = this.layouts.get(key) ?? [];
        const isNew = known.every((other) => `${other.ranges}` !== `${ranges}`);
        if (isNew && known.length < MAX_HASHES) this.layouts.set(key, [...known, entry.input]);
      }
    }
  }

  /**
   * For each output that is wanted, looks for an intact earlier output that was made from the same
   * source bytes. Returns undefined unless all of them are found.
   */
  async find(stamp: Stamp, hashOf: ContentReader, wanted: Wanted): Promise<Reusable[] | undefined> {
    if (this.layouts.size === 0) return undefined;
    const keys = wanted.targets.slice(0, 1).flatMap(({ key }) => layoutKeys(key, stamp));
    for (const layout of keys.flatMap((key) => this.layouts.get(key) ?? [])) {
      const hash = await hashOf(layout);
      const found: Reusable[] = [];
      for (const target of wanted.targets) {
        const isUsable = (entry: Entry): boolean =>
          entry.input.bytes === stamp.bytes &&
          (!wanted.placeholder || entry.placeholder !== undefined) &&
          serves(entry, target, wanted);
        const copy = await this.readFirst(this.byHash.get(`${target.key} ${hash}`) ?? [], isUsable);
        if (copy) found.push(copy);
      }
      if (found.length === wanted.targets.length) return found;
    }
    return undefined;
  }

  /** Writes earlier outputs to the scratch folder, as if a worker had just rendered them. */
  asRendered(found: Reusable[]): Rendered {
    const { input, decoder = "", placeholder, details } = found[0].entry;
    const { hash, ranges, width, height } = input;
    const files = found.map(({ entry, data }) => this.save(entry, data));
    const facts = { content: { hash, ranges }, width, height, decoder, placeholder, details };
    return { kind: "rendered", ...facts, files, ms: 0 };
  }

  /**
   * Returns the first usable entry whose output file is unchanged since thumbs wrote it, with the
   * file's bytes.
   */
  private async readFirst(
    entries: Entry[],
    isUsable: (entry: Entry) => boolean,
  ): Promise<Reusable | undefined> {
    for (const entry of entries) {
      if (!isUsable(entry)) continue;
      const { path, output } = entry;
      const stored = staysInside(path) ? this.store.storage.stat(path) : undefined;
      if (stored?.kind !== "file" || stored.bytes !== output.bytes) continue;
      const data = await withFile(this.store, path, (file) => readFileSync(file)).catch(() => {});
      if (data && shortHash(data) === output.hash) return { entry, data };
    }
    return undefined;
  }

  private save({ output }: Entry, data: Buffer): RenderedFile {
    const temporary = randomUUID();
    const path = join(this.store.scratch, temporary);
    try {
      writeFileSync(path, data);
      const { width, height, bytes, hash } = output;
      return { temporary, width, height, bytes, hash, mtime: statSync(path).mtimeMs };
    } catch (error) {
      throw scratchError(error);
    }
  }
}
