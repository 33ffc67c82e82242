/** Handles one source's outputs in a folder: finds those that are up to date, and stores the others. */
import { join } from "node:path";
import { type Failure, ThumbsError, toFailure } from "../../basics/errors.ts";
import { remove } from "../../basics/move.ts";
import { isSameStamp, type Stamp } from "../../basics/stamp.ts";
import { hasToken, toPath } from "../../plan/naming.ts";
import type { Target } from "../../plan/targets.ts";
import type { FileResult } from "../../report/results.ts";
import type { Source } from "../../sources/source.ts";
import type { Committer } from "../../store/commit.ts";
import { described } from "../../store/details.ts";
import {
  entryFor,
  ifIntact,
  isMadeFrom,
  isSameSourceVersion,
  serves,
} from "../../store/freshness.ts";
import type { Described, Entry } from "../../store/journal-format.ts";
import type { Owners } from "../../store/owners.ts";
import type { EarlierWork } from "../../store/reuse.ts";
import type { Store } from "../../store/store.ts";
import { provenanceOf, successful, unsuccessful, withColumns, withoutPicture } from "../results.ts";
import type { Ending, InHand, Recalled, RenderedEnding, Slot, Work } from "../sink.ts";
import { modifiedAt } from "../times.ts";
import type { DetailRules } from "./details.ts";
import type { OutputNames } from "./names.ts";

export interface SlotOptions {
  placeholder: boolean;
  minSize?: number;
  keepTimes: boolean;
  dryRun: boolean;
  /** If true, every output is rendered again even if it is up to date, as with `--force`. */
  rendersAll: boolean;
}

/**
 * The state that is shared by all the slots in one pass over the input. A slot (`FolderSlot`)
 * handles one source.
 */
export interface FolderContext {
  options: SlotOptions;
  store: Store;
  owners: Owners;
  names: OutputNames;
  details: DetailRules;
  committer: Committer;
  earlierWork(): EarlierWork;
  /**
   * Call this before replacing an output of `source`. It resolves once every source file that could
   * be overwritten by mistake has been registered as protected.
   */
  protectSources?(source: Source): Promise<void>;
  /** How many listed files were left out because they are outputs of earlier runs. */
  outputsListed: number;
}

const NONE: Entry[] = [];

export class FolderSlot implements Slot {
  /** A failure that was found while planning, such as a name that another source has. */
  problem?: Failure;
  /**
   * Has one item for each planned output in `targets`. The item is the output's entry in the
   * journal (the record of earlier runs), or undefined if the output has to be made.
   */
  private entries: (Entry | undefined)[] = NONE;
  private sidecar?: string;
  /**
   * The source's details (rating, capture time and caption). When set, they are used instead of the
   * details in `entries`.
   */
  private described?: Described;

  constructor(
    private readonly folder: FolderContext,
    readonly source: Source,
    readonly row: number,
    readonly targets: Target[],
    /**
     * Identifies this source when it claims output paths. Messages about name clashes show this
     * text.
     */
    private readonly claimant = source.id,
  ) {}

  async recall(sidecar: string | undefined): Promise<Recalled | undefined> {
    const { store, details, options } = this.folder;
    if (this.problem) return { kind: "failed", error: this.problem };
    this.sidecar = sidecar;
    const conditions = { sidecar, minSize: options.minSize };
    const entries: (Entry | undefined)[] = [];
    for (const target of this.targets) {
      const entry = options.rendersAll
        ? undefined
        : entryFor(store.journal, this.source.id, target, (one) => serves(one, target, conditions));
      const intact = entry && ifIntact(store, entry, options.keepTimes);
      // Await only if the value is a promise. Avoiding needless awaits speeds up a rerun over many
      // up-to-date files.
      entries.push(intact instanceof Promise ? await intact : intact);
    }
    this.entries = entries;
    const skip = options.rendersAll ? undefined : details.recallSkip(this.source, sidecar);
    if (skip || !this.isComplete(entries)) return skip;
    const [first] = entries;
    if (!entries.every((one) => isSameSourceVersion(one, first))) return undefined;
    if (details.areLacking(first, this.source)) return undefined;
    const stamp = first.input;
    return details.skipFor(first.details, stamp) ?? { kind: "fresh", stamp, ifUnchanged: true };
  }

  async stale(file: InHand): Promise<Ending | Work> {
    const { details, options } = this.folder;
    const { stamp, hashOf } = file;
    await this.dropChanged(file);
    const fresh = this.isComplete(this.entries) ? this.entries[0] : undefined;
    const targets = this.staleTargets;
    const placeholder = options.placeholder && !this.placeholder;
    const wanted = { sidecar: this.sidecar, minSize: options.minSize, targets, placeholder };
    const mayReuse = !fresh && !options.rendersAll && !options.dryRun;
    const copies = mayReuse
      ? await this.folder.earlierWork().find(stamp, hashOf, wanted)
      : undefined;

    const known = fresh ?? copies?.[0].entry;
    if (known ? details.areLacking(known, this.source) : details.areNeededToPlan(this.source)) {
      const header = await file.readHeader();
      if (header.kind !== "rendered") return header;
      this.described = described(header.details);
    } else if (known) {
      const skip = details.skipFor(known.details, stamp);
      if (skip) return skip;
      const { isRatingKnown, isCaptionWithheld } = known;
      this.described = { details: known.details, isRatingKnown, isCaptionWithheld };
    }
    if (fresh) return { kind: "fresh" };
    if (copies) return { ...this.folder.earlierWork().asRendered(copies), stamp };
    return { recipes: targets.map(({ recipe }) => recipe), placeholder };
  }

  async accept(ending: Ending): Promise<FileResult[]> {
    const { source } = this;
    let result: FileResult;
    try {
      this.folder.details.noteEnding(source, this.sidecar, ending);
      if (ending.kind === "rendered") await this.commit(ending);
      result =
        ending.kind === "rendered" || ending.kind === "fresh"
          ? this.settle(ending)
          : withoutPicture(source.id, ending, this.staleTargets);
    } catch (error) {
      for (const { temporary } of ending.kind === "rendered" ? ending.files : [])
        remove(join(this.folder.store.scratch, temporary));
      result = unsuccessful(source.id, toFailure(error, "WRITE_FAILED"));
    }
    // A slot stays in memory until all sources are finished, so release the data that it no longer
    // needs.
    this.entries = NONE;
    this.described = undefined;
    return [withColumns(result, source)];
  }

  private get staleTargets(): Target[] {
    return this.targets.filter((_, index) => !this.entries[index]);
  }

  private get placeholder(): Entry["placeholder"] {
    return this.entries.find((entry) => entry?.placeholder)?.placeholder;
  }

  /**
   * Whether every planned output has a journal entry. If the run wants a placeholder, one of the
   * entries must also hold it.
   */
  private isComplete(entries: (Entry | undefined)[]): entries is Entry[] {
    return !entries.includes(undefined) && (!this.folder.options.placeholder || !!this.placeholder);
  }

  /**
   * Clears the items of `entries` whose source has changed since the output was made. It also takes
   * over an output that was made from a different input folder, if that output's source had the
   * same name and bytes as this source. The journal then records the output as belonging to this
   * run's input. Stale outputs are taken over too, so that this run is allowed to replace them.
   */
  private async dropChanged({ stamp, hashOf }: InHand): Promise<void> {
    const { store, owners } = this.folder;
    for (const [index, { pattern }] of this.targets.entries()) {
      const intact = this.entries[index];
      const entry = intact ?? store.journal.at(pattern);
      const isOfOtherInput = entry?.source === this.source.id && !owners.isOwn(entry, this.source);
      const isSame =
        entry && (intact || isOfOtherInput) && (await isMadeFrom(entry, stamp, hashOf));
      const renewed = isSame ? this.renew(entry, stamp) : undefined;
      this.entries[index] = intact && renewed;
    }
  }

  /**
   * Updates a journal entry to say that it belongs to this run's input, and that its source now has
   * `stamp` (size, times and inode). Writes nothing if the entry already says both. Returns the
   * up-to-date entry.
   */
  private renew(entry: Entry, stamp: Stamp): Entry {
    const { store, owners } = this.folder;
    const { input } = entry;
    const isKnown =
      stamp === input || (isSameStamp(input, stamp) && (!stamp.sha256 || input.sha256));
    if (isKnown && owners.isOwn(entry, this.source)) return entry;
    return store.amend(entry, { owner: owners.of(this.source), input: { ...input, ...stamp } });
  }

  /**
   * Moves the rendered files to their final paths, and puts their new journal entries into the
   * undefined items of `entries`.
   */
  private async commit(rendered: RenderedEnding): Promise<void> {
    const { source, sidecar } = this;
    const { store, names, details, committer } = this.folder;
    this.described ??= described(rendered.details);
    const outputs = this.staleTargets.map(({ pattern, key }, index) => ({
      path: toPath(pattern, rendered.files[index], this.described?.details),
      mayBeShared: hasToken(pattern, "hash") || undefined,
      file: rendered.files[index],
      key,
    }));
    for (const { path, file, mayBeShared } of outputs) {
      if (outputs.some((other) => other.path === path && other.file.hash !== file.hash)) {
        const message = `two of its outputs would both be ${path}; add {size} or {preset} to --name`;
        throw new ThumbsError("NAME_COLLISION", message);
      }
      names.claim(path, this.claimant, mayBeShared);
    }
    if (outputs.some(({ path }) => store.storage.stat(path)))
      await this.folder.protectSources?.(source);
    const placeholder = rendered.placeholder ?? this.placeholder;
    const provenance = {
      ...provenanceOf(source.id, rendered),
      ...details.forJournal(this.described, this.targets),
      sidecar,
      placeholder,
    };
    const made = await committer.commit(source, provenance, outputs);
    this.entries = this.entries.map((entry) => {
      if (!entry) return made.shift();
      return rendered.placeholder ? store.amend(entry, { placeholder }) : entry;
    });
  }

  /**
   * Brings the outputs' journal entries up to date, and returns the source's result. Call it once
   * every output is in place.
   */
  private settle(ending: Ending): FileResult {
    const { names, details, options } = this.folder;
    const entries = this.entries as Entry[];
    for (const [index, entry] of entries.entries()) {
      if (entry.path !== this.targets[index].pattern) names.claim(entry.path, this.claimant, true);
      let own = ending.kind === "fresh" ? this.renew(entry, entry.input) : entry;
      if (this.described) own = details.update(own, this.described, this.targets);
      if (options.keepTimes && !options.dryRun) this.keepTime(own);
    }
    const { source, input } = entries[0];
    const shown = (this.described ?? entries[0]).details;
    details.notePublished(shown, this.targets);
    const placeholder = options.placeholder ? this.placeholder : undefined;
    return successful(
      { source, input, details: shown, placeholder },
      entries,
      this.targets,
      ending,
    );
  }

  /** Gives an output its source's modification time. */
  private keepTime(entry: Entry): void {
    const { store } = this.folder;
    const time = modifiedAt(this.source, entry.input);
    if (time === undefined || !store.storage.setTime) return;
    if (Math.abs(time - entry.output.mtime) < 1 && entry.output.ctime !== undefined) return;
    const { mtime, ctime } = store.storage.setTime(entry.path, time);
    if (mtime !== entry.output.mtime || ctime !== entry.output.ctime)
      store.amend(entry, { output: { ...entry.output, mtime, ctime } });
  }
}
