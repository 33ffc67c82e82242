/**
 * Writes each output as a file of its own, to a folder or a bucket. With `--prune`, it also removes
 * the obsolete outputs.
 */
import { ThumbsError, toFailure } from "../../basics/errors.ts";
import { isInShard } from "../../basics/hash.ts";
import type { FileResult, Summary } from "../../report/results.ts";
import type { Inputs } from "../../sources/choose.ts";
import type { Input } from "../../sources/source.ts";
import { Committer } from "../../store/commit.ts";
import { forgetLeftOut, withholdCaptions } from "../../store/details.ts";
import type { Entry } from "../../store/journal-format.ts";
import { Owners } from "../../store/owners.ts";
import { prune } from "../../store/prune.ts";
import { EarlierWork } from "../../store/reuse.ts";
import type { Store } from "../../store/store.ts";
import { addNote, type Sink } from "../sink.ts";
import { type DetailOptions, DetailRules } from "./details.ts";
import { OutputNames } from "./names.ts";
import { isNamedByColumn, type PlanOptions, planSlots } from "./plan.ts";
import { type ReportOptions, Reports } from "./reports.ts";
import type { FolderContext, SlotOptions } from "./slot.ts";

export type FolderOptions = SlotOptions &
  PlanOptions &
  DetailOptions &
  ReportOptions & { prune: boolean; watch: boolean; inputId?: string; fromList?: unknown };

/**
 * Plans one pass over the input, and returns the object that stores its outputs. Throws if it can
 * tell before any work starts that the run must be refused.
 */
export async function folderSink(
  input: Input,
  { roots, typed, folders = [] }: Pick<Inputs, "roots" | "typed" | "folders">,
  store: Store,
  options: FolderOptions,
): Promise<Sink> {
  const { inputId, fromList, shard } = options;
  const isTable = isNamedByColumn(options);
  const owners = new Owners(store.journal, store.storage.root, {
    roots,
    typed,
    inputId,
    listed: Array.isArray(input.sources) ? input.sources : [],
    takesPlace: options.force && options.prune,
    table: isTable ? { file: typeof fromList === "string" ? fromList : undefined } : undefined,
  });
  await owners.recognise();
  for (const { root, folder } of folders) await owners.recogniseFolder(root, folder);
  const names = new OutputNames(store, isTable);
  const details = new DetailRules(store, options);
  let earlier: EarlierWork | undefined;
  const earlierWork = (): EarlierWork => {
    earlier ??= new EarlierWork(store);
    return earlier;
  };
  const committer = new Committer(store, owners);
  const folder: FolderContext = {
    options,
    store,
    owners,
    names,
    details,
    committer,
    earlierWork,
    outputsListed: 0,
  };
  const ids = options.dedupe ? [] : undefined;
  const slots = await planSlots(input, folder, options, ids);
  const reports = new Reports(store, options);
  await reports.check();

  const isGone = (source: string, root: string | undefined): boolean =>
    root !== undefined && input.absenceOf?.(source, root) === "gone";
  /**
   * The sources for which this run knows every output path. Any other output of such a source is
   * left over from an earlier run, and can be pruned.
   */
  const settled = new Set<string>();
  /** Sources that a filter or `--dedupe` skipped. All their outputs are obsolete. */
  const skipped = new Set<string>();
  const refusal = options.prune ? await pruneRefusal() : undefined;
  if (refusal && !options.watch) throw refusal;

  async function pruneRefusal(): Promise<ThumbsError | undefined> {
    if (!input.absenceOf)
      throw new ThumbsError(
        "BAD_OPTION",
        "prune: expected a folder or a glob as the input, got only files",
      );
    const entries = store.journal.entries();
    if (!(await hasImages(input, store)) && entries.some(({ source }) => isGone(source, roots[0])))
      return new ThumbsError(
        "PRUNE_REFUSED",
        "the input has no images, so nothing was pruned; is its disk mounted?",
      );
    const isOfPredecessor = (entry: Entry): boolean =>
      isGone(entry.source, owners.newcomerFor(entry)) &&
      store.storage.stat(entry.path) !== undefined;
    if (!entries.some(isOfPredecessor)) return undefined;
    return new ThumbsError(
      "PRUNE_REFUSED",
      "the input has none of the pictures that the folder at its place had before, so nothing was pruned; leave out --prune, or add --force to remove their outputs. If it is the same input, also give every run the same --input-id",
    );
  }

  function isObsolete(entry: Entry): boolean {
    const { path, source } = entry;
    // A path that any source has claimed in this run is still needed, unless that source was
    // skipped.
    const claimant = names.ownerOf(path);
    if (claimant !== undefined && !(claimant === source && skipped.has(source))) return false;
    const root = owners.rootOf(entry);
    if (root === undefined || !isInShard(source, shard)) return false;
    return settled.has(source) || isGone(source, root);
  }

  /**
   * Returns a note for the summary if `--prune` kept outputs that this run does not make, because
   * they were made from another input.
   */
  function keptForOthers(): string[] {
    const isKept = (entry: Entry): boolean =>
      owners.rootOf(entry) === undefined &&
      entry.keys.length > 0 &&
      names.ownerOf(entry.path) === undefined &&
      isInShard(entry.source, shard) &&
      store.storage.stat(entry.path) !== undefined;
    const kept = store.journal.entries().filter(isKept);
    const paths = [...new Set(kept.map(({ path }) => path))].sort();
    if (paths.length === 0) return [];
    const what = paths.length === 1 ? paths[0] : `${paths.length} outputs, such as ${paths[0]}`;
    const remedy = kept.some((entry) => owners.successorOf(entry))
      ? "add --force to remove the outputs of an earlier folder at this place"
      : "if it is really the same input, give every run the same --input-id";
    return [`--prune kept ${what}, which another input made; ${remedy}`];
  }

  async function pruneAndReport(summary: Summary): Promise<void> {
    summary.pruned = await prune(store, isObsolete);
    addNote(summary, ...keptForOthers());
    if (!options.dryRun && !shard) forgetLeftOut(store.journal, skipped);
  }

  return {
    slots: reports.track(slots),
    total: Array.isArray(slots) ? slots.length : undefined,
    nameOf: (row) => ids?.[row] ?? "",
    begin: () => owners.remember(),
    note(result: FileResult): void {
      reports.note(result);
      if (!options.prune) return;
      // A dry run renders nothing, so it cannot fill in {width}, {height} or {date} in an output
      // path. If a source has such a path, we cannot tell which of its old outputs are obsolete, so
      // do not add the source to `settled`.
      const areNamesKnown = result.outputs?.every(
        ({ width, path }) => width > 0 || !/\{(width|height|date)\}/.test(path),
      );
      if (result.status === "skipped") skipped.add(result.source);
      if (areNamesKnown || result.status === "skipped") settled.add(result.source);
    },
    async finish(summary: Summary): Promise<void> {
      withholdCaptions(store, details.published, shard);
      if (refusal) summary.errors = [toFailure(refusal, "PRUNE_REFUSED")];
      else if (options.prune) await pruneAndReport(summary);
      if (folder.outputsListed > 0 && (!store.isInPlace || summary.total === 0))
        addNote(
          summary,
          `left out ${folder.outputsListed} of the files, because thumbs made them in this output folder`,
        );
      await reports.write(summary);
    },
  };
}

async function hasImages({ sources }: Input, store: Store): Promise<boolean> {
  if (!Array.isArray(sources)) return true;
  for (const source of sources) {
    const key = store.keyOf(source);
    if (!source.problem && (key === undefined || !(await store.isOutput(key)))) return true;
  }
  return false;
}
