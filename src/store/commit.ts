/**
 * Moves a source's rendered files from the scratch folder to their output paths, and records them
 * in the journal.
 */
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

/**
 * The most recipe hashes that one journal entry lists in `keys`. One output can match many recipes,
 * because every size that is larger than a small source gives the same file.
 */
const MAX_KEYS = 32;

/** A rendered file with the path that it is to get. `key` is the hash of its recipe. */
export interface NewOutput extends Pick<Entry, "path" | "mayBeShared"> {
  file: RenderedFile;
  key: string;
}

interface Decision {
  owner: string;
  stored?: Stored;
  /** The file at the path already has the same bytes, so it is kept and only recorded. */
  isAdopted?: boolean;
  /**
   * The journal entry that records this same file under a path in another letter case. It is set
   * only on a disk that ignores case.
   */
  respelled?: Entry;
}

export class Committer {
  private spellings?: Map<string, Entry[]>;

  constructor(
    private readonly store: Store,
    private readonly owners: Owners,
  ) {}

  /**
   * Moves a source's rendered files to their output paths, and returns their journal entries. Every
   * output is checked before the first is moved, so that a refusal leaves all the source's old
   * outputs as they were.
   */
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
        // If the name pattern has {width}, two requested sizes can give the same path and bytes.
        // The file is then written only for the first of them.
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
      // A run that shares this output folder may have written the file since the journal was read.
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
    // An entry's owner is the input that the output belongs to. If the existing file belongs to
    // another input and already has the new bytes, its entry keeps that owner. Equal bytes do not
    // prove that the source is the same, since two different sources can give identical thumbnails.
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
    // The entry is recorded before the file is moved. If the run is killed between the two steps,
    // the next run still recognises either the old or the new file as an output of thumbs.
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

  /**
   * Returns the journal entry for a path. If the storage ignores letter case, this may be an entry
   * whose path differs only in case.
   */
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
