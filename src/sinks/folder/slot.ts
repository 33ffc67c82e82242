/** One source's outputs in a folder: which are fresh, and putting the others in place. */
import { join } from "node:path";
import { type Failure, ThumbsError, toFailure } from "../../basics/errors.ts";
import { remove } from "../../basics/move.ts";
import { isSameStamp, type Stamp } from "../../basics/stamp.ts";
import { hasToken, toPath } from "../../plan/naming.ts";
import type { Target } from "../../plan/targets.ts";
import type { FileResult } from "../../report/results.ts";
import type { Source } from "../../sources/source.ts";
import type { Committer } from "../../store/commit.ts";
import { entryFor, ifIntact, isMadeFrom, isSameSourceVersion } from "../../store/freshness.ts";
import type { Entry } from "../../store/journal-format.ts";
import type { Owned, Owners } from "../../store/owners.ts";
import type { EarlierWork } from "../../store/reuse.ts";
import type { Store } from "../../store/store.ts";
import { provenanceOf, successful, unsuccessful, withColumns, withoutPicture } from "../results.ts";
import type { Ending, InHand, Recalled, RenderedEnding, Slot, Work } from "../sink.ts";
import { modifiedAt } from "../times.ts";
import type { OutputNames } from "./names.ts";

export interface SlotOptions {
  placeholder: boolean;
  minSize?: number;
  keepTimes: boolean;
  dryRun: boolean;
  /** Nothing counts as fresh. */
  rendersAll: boolean;
}

/** What the slots of a pass share. */
export interface Folder {
  options: SlotOptions;
  store: Store;
  owners: Owners;
  names: OutputNames;
  committer: Committer;
  earlierWork(): EarlierWork;
  /** How many of the listed files are outputs, and so were left out. */
  outputsListed: number;
}

const NONE: Entry[] = [];

export class FolderSlot implements Slot {
  problem?: Failure;
  /** One for each target: its entry, or nothing where it has to be made. */
  private entries: (Entry | undefined)[] = NONE;
  private sidecar?: string;

  constructor(
    private readonly folder: Folder,
    readonly source: Source,
    readonly row: number,
    readonly targets: Target[],
    /** Who holds its names, and which input it counts to. */
    private readonly claimant = source.id,
    private readonly owned: Owned = source,
  ) {}

  async recall(sidecar: string | undefined): Promise<Recalled | undefined> {
    const { store, options } = this.folder;
    if (this.problem) return { kind: "failed", error: this.problem };
    this.sidecar = sidecar;
    const conditions = { sidecar, minSize: options.minSize };
    const entries: (Entry | undefined)[] = [];
    for (const target of this.targets) {
      const entry = options.rendersAll
        ? undefined
        : entryFor(store.journal, this.source.id, target, conditions);
      const intact = entry && ifIntact(store, entry);
      entries.push(intact instanceof Promise ? await intact : intact);
    }
    this.entries = entries;
    const isKnown =
      this.isComplete(entries) && entries.every((one) => isSameSourceVersion(one, entries[0]));
    return isKnown ? { kind: "fresh", ifUnchanged: entries[0]?.input } : undefined;
  }

  async stale({ stamp, hashOf }: InHand): Promise<Ending | Work> {
    const { store, owners, options } = this.folder;
    for (const [index, { pattern }] of this.targets.entries()) {
      const intact = this.entries[index];
      const entry = intact ?? store.journal.at(pattern);
      const isOfOtherInput = entry?.source === this.source.id && !owners.isOwn(entry, this.owned);
      const isSame =
        entry && (intact || isOfOtherInput) && (await isMadeFrom(entry, stamp, hashOf));
      const renewed = isSame ? this.renew(entry, stamp) : undefined;
      this.entries[index] = intact && renewed;
    }
    if (this.isComplete(this.entries)) return { kind: "fresh" };
    const targets = this.staleTargets;
    const placeholder = options.placeholder && !this.placeholder;
    const wanted = { sidecar: this.sidecar, minSize: options.minSize, targets, placeholder };
    const mayReuse = !options.rendersAll && !options.dryRun;
    const reused = mayReuse && (await this.folder.earlierWork().copyFor(stamp, hashOf, wanted));
    if (reused) return { ...reused, stamp };
    return { recipes: targets.map(({ recipe }) => recipe), placeholder };
  }

  async accept(ending: Ending): Promise<FileResult[]> {
    const { source } = this;
    let result: FileResult;
    try {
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
    this.entries = NONE;
    return [withColumns(result, source)];
  }

  private get staleTargets(): Target[] {
    return this.targets.filter((_, index) => !this.entries[index]);
  }

  private get placeholder(): Entry["placeholder"] {
    return this.entries.find((entry) => entry?.placeholder)?.placeholder;
  }

  /** Whether every target has an entry, with all that the result needs. */
  private isComplete(entries: (Entry | undefined)[]): entries is Entry[] {
    return !entries.includes(undefined) && (!this.folder.options.placeholder || !!this.placeholder);
  }

  /** An output of this source's name and bytes is its own, whichever input made it. */
  private renew(entry: Entry, stamp: Stamp): Entry {
    const { store, owners } = this.folder;
    const { input } = entry;
    const isKnown =
      stamp === input || (isSameStamp(input, stamp) && (!stamp.sha256 || input.sha256));
    if (isKnown && owners.isOwn(entry, this.owned)) return entry;
    return store.amend(entry, { owner: owners.of(this.owned), input: { ...input, ...stamp } });
  }

  private async commit(rendered: RenderedEnding): Promise<void> {
    const { store, names, committer } = this.folder;
    const { files, details } = rendered;
    const outputs = this.staleTargets.map(({ pattern, key }, index) => ({
      path: toPath(pattern, files[index], details),
      mayBeShared: hasToken(pattern, "hash") || undefined,
      file: files[index],
      key,
    }));
    for (const { path, file, mayBeShared } of outputs) {
      if (outputs.some((other) => other.path === path && other.file.hash !== file.hash))
        throw new ThumbsError("NAME_COLLISION", `two of its variants would both be ${path}`);
      names.claim(path, this.claimant, mayBeShared);
    }
    const placeholder = rendered.placeholder ?? this.placeholder;
    const provenance = {
      ...provenanceOf(this.source.id, rendered),
      sidecar: this.sidecar,
      placeholder,
    };
    const made = await committer.commit(this.owned, provenance, outputs);
    this.entries = this.entries.map((entry) => {
      if (!entry) return made.shift();
      return rendered.placeholder ? store.amend(entry, { placeholder }) : entry;
    });
  }

  /** Every output is in place. */
  private settle(ending: Ending): FileResult {
    const { names, options, owners } = this.folder;
    const entries = this.entries as Entry[];
    for (const [index, entry] of entries.entries()) {
      if (entry.path !== this.targets[index].pattern) names.claim(entry.path, this.claimant, true);
      const isTakenOver = ending.kind === "fresh" && !owners.isOwn(entry, this.owned);
      const own = isTakenOver ? this.renew(entry, entry.input) : entry;
      if (options.keepTimes && !options.dryRun) this.keepTime(own);
    }
    return successful(
      entries,
      this.targets,
      ending,
      options.placeholder ? this.placeholder : undefined,
    );
  }

  /** The entry is amended afterwards, so that no file can pass for this output by a kept time. */
  private keepTime(entry: Entry): void {
    const { store } = this.folder;
    const time = modifiedAt(this.source, entry.input);
    if (time === undefined || Math.abs(time - entry.output.mtime) < 1) return;
    const mtime = store.storage.setTime?.(entry.path, time) ?? entry.output.mtime;
    if (mtime !== entry.output.mtime) store.amend(entry, { output: { ...entry.output, mtime } });
  }
}
