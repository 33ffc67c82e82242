/** Puts a source's rendered files under their names, where the verdict allows it. */
import { join } from "node:path";
import { groupBy } from "../basics/collections.ts";
import { writeError } from "../basics/errors.ts";
import { remove } from "../basics/move.ts";
import { looseName } from "../basics/paths.ts";
import type { RenderedFile } from "../image/job.ts";
import type { Entry, Provenance } from "./journal-format.ts";
import type { Owned, Owners } from "./owners.ts";
import type { Stored } from "./storage.ts";
import { historyOf, type Store } from "./store.ts";

/** Sizes beyond a small source's own all give the same file. */
const MAX_KEYS = 32;

/** A rendered file, and what it is to be. */
export interface NewOutput extends Pick<Entry, "path" | "mayBeShared"> {
  file: RenderedFile;
  key: string;
}

interface Decision {
  owner: string;
  stored?: Stored;
  /** The file that is already there has the same bytes, and stays. */
  isAdopted?: boolean;
  /** The entry that has this name in another letter case. */
  respelled?: Entry;
}

export class Committer {
  private spellings?: Map<string, Entry[]>;

  constructor(
    private readonly store: Store,
    private readonly owners: Owners,
  ) {}

  /** Every output is checked before the first moves, so a refusal leaves the source's set as it was. */
  async commit(source: Owned, made: Provenance, outputs: NewOutput[]): Promise<Entry[]> {
    let path = "";
    try {
      const decisions: Decision[] = [];
      for (const output of outputs) {
        path = output.path;
        decisions.push(await this.decide(source, made, output));
      }
      const entries: Entry[] = [];
      for (const [index, output] of outputs.entries()) {
        path = output.path;
        // Sizes beyond the source's own can come to one name, and then have the same bytes.
        const isRepeat = entries.some((entry) => entry.path === path);
        const repeat = isRepeat && { stored: this.store.storage.stat(path), isAdopted: true };
        entries.push(await this.place(made, output, { ...decisions[index], ...repeat }));
      }
      return entries;
    } catch (error) {
      throw writeError(error, path);
    }
  }

  private async decide(
    source: Owned,
    made: Provenance,
    { path, file, mayBeShared }: NewOutput,
  ): Promise<Decision> {
    const { store, owners } = this;
    const { storage, journal, guard, isInPlace, options } = store;
    const { input, details } = made;
    storage.prepare?.(path, isInPlace);
    const stored = storage.stat(path);
    if (!stored) return { owner: owners.of(source) };

    const { bytes, hash } = file;
    const replacement = {
      path: join(store.scratch, file.temporary),
      bytes,
      hash,
      taken: details?.taken,
    };
    let entry = this.latestAt(path);
    let found = await guard.inspect(path, historyOf(entry), replacement);
    if (found === "unknown file" || found === "edited output") {
      // Another run may have made it a moment ago.
      await journal.refresh();
      entry = this.latestAt(path);
      found = await guard.inspect(path, historyOf(entry), replacement);
    }
    const isOfOtherInput =
      entry !== undefined &&
      !owners.isOwn(entry, source) &&
      !(input.hash !== "" && entry.input.hash === input.hash) &&
      !owners.mayBeEdit(entry, source, details?.taken);
    const facts = {
      found,
      isOfOtherInput,
      isAmongOriginals: store.isInInput(path),
      force: options.force,
    };
    const isAdopted = (await guard.mayReplace(path, facts, replacement)) === "adopt";
    // An equal thumbnail of other bytes gives no right to another input's output.
    const keepsOwner = isOfOtherInput && isAdopted && !mayBeShared && !options.force;
    const owner = (keepsOwner && entry?.owner) || owners.of(source);
    return { owner, stored, isAdopted, respelled: entry?.path === path ? undefined : entry };
  }

  private async place(made: Provenance, output: NewOutput, decision: Decision): Promise<Entry> {
    const { storage, journal, scratch } = this.store;
    const { source, input, decoder } = made;
    const { path, key, mayBeShared } = output;
    const { owner, stored, isAdopted, respelled } = decision;
    const { temporary, ...written } = output.file;
    const before = journal.at(path);
    const isSameWork =
      before?.source === source &&
      input.hash !== "" &&
      before.input.hash === input.hash &&
      before.output.hash === written.hash &&
      before.decoder === decoder;
    // Recorded first: after a kill between the two, the entry is stale but the file is still ours.
    const entry = journal.record({
      path,
      ...made,
      owner,
      keys: [...new Set([key, ...(isSameWork ? before.keys : [])])].slice(0, MAX_KEYS),
      output:
        isAdopted && stored
          ? { ...written, mtime: stored.mtime, ctime: stored.ctime, etag: stored.etag }
          : written,
      earlier: respelled && historyOf(respelled).hashes,
      mayBeShared,
    });
    if (respelled) {
      storage.respell?.(path);
      journal.record({ ...respelled, keys: [] });
    }
    if (isAdopted) {
      remove(join(scratch, temporary));
      return entry;
    }
    const { etag } = await storage.put(path, join(scratch, temporary), stored);
    return etag ? journal.record({ ...entry, output: { ...written, etag } }) : entry;
  }

  /** The entry for a name, in whichever spelling the storage takes for the same. */
  private latestAt(path: string): Entry | undefined {
    const { journal, storage } = this.store;
    const exact = journal.at(path);
    if (exact?.keys.length) return exact;
    this.spellings ??= groupBy(journal.entries(), (entry) => looseName(entry.path));
    const isTwin = (entry: Entry): boolean =>
      entry.keys.length > 0 && storage.fold(entry.path) === storage.fold(path);
    return this.spellings.get(looseName(path))?.find(isTwin) ?? exact;
  }
}
