/**
 * Decides which sources to work on, in what order, and under which output names. Each source gets a
 * slot, which is the object that checks and stores its outputs.
 */
import { yielder } from "../../basics/as-completed.ts";
import { type Failure, reasonOf, systemCode, ThumbsError } from "../../basics/errors.ts";
import { isInShard, type Share } from "../../basics/hash.ts";
import { rendererVersion } from "../../basics/version.ts";
import { columnsIn, hasToken } from "../../plan/naming.ts";
import { type OutputOptions, planner } from "../../plan/targets.ts";
import type { Input, Source } from "../../sources/source.ts";
import { entryFor } from "../../store/freshness.ts";
import { type FolderContext, FolderSlot } from "./slot.ts";

/**
 * If more than this many sources need rendering, they are not sorted by size. Reading the size of
 * so many files would delay the start by more time than the sorting saves.
 */
const MAX_SORTED = 10_000;

export interface PlanOptions {
  presets: OutputOptions[];
  shard?: Share;
  force: boolean;
  dedupe: boolean;
}

export const isNamedByColumn = ({ presets }: PlanOptions): boolean =>
  presets.some(({ name }) => columnsIn(name).length > 0);

/**
 * Returns a slot for each source to work on. A folder is planned as a whole, so that a name
 * template that causes a clash is refused before any work starts. A list is planned row by row as
 * it is read. If `ids` is given, each source's id is appended to it.
 */
export async function planSlots(
  { sources, isList, leftOut, signal }: Input,
  folder: FolderContext,
  options: PlanOptions,
  ids?: string[],
): Promise<FolderSlot[] | AsyncIterable<FolderSlot>> {
  const { store, names } = folder;
  const { presets, shard, force } = options;
  const targetsOf = planner(presets, rendererVersion(), store.storage.fold);
  const claimsByRow = isNamedByColumn(options);
  let rows = 0;
  let isListComplete = false;

  /**
   * Plans one source, or returns undefined if it gets no outputs. If the source itself lies in the
   * output folder, `key` is its path there.
   */
  function slotOf(source: Source, key?: string): FolderSlot | undefined {
    const row = rows++;
    ids?.push(source.id);
    const failing = (problem: Failure): FolderSlot =>
      Object.assign(new FolderSlot(folder, source, row, []), { problem });
    if (source.problem) return failing(source.problem);
    try {
      const targets = targetsOf(source);
      if (targets.length === 0) {
        store.guard.protect(source);
        return undefined;
      }
      // Two rows of a table can have the same source, so the row's number tells them apart.
      const claimant = claimsByRow
        ? `row ${source.rowNumber ?? row + 1} (${source.id})`
        : source.id;
      const slot = new FolderSlot(folder, source, row, targets, claimant);
      slot.problem = names.reserve(source.id, claimant, targets);
      if (key !== undefined && names.ownerOf(key) === claimant) {
        const message = `${source.id} would be replaced by its own output, and sources are never replaced; use another output folder or name`;
        slot.problem = { code: "UNSAFE_OUTPUT", message };
      }
      return slot;
    } catch (error) {
      // If the very first row lacks a column that the name template uses, assume that the template
      // is wrong and stop the whole run. For a later row, only that row fails.
      if (row === 0 && systemCode(error) === "BAD_OPTION") throw error;
      return failing({ code: "BAD_NAME", message: reasonOf(error) });
    }
  }

  /**
   * Whether a listed file is an output that thumbs made earlier. Such a file is not treated as a
   * source, unless a row of a table asks for it.
   */
  const isOwnOutput = async (source: Source, key?: string): Promise<boolean> =>
    key !== undefined && !source.columns && (await store.isOutput(key));

  async function unlessOutput(source: Source, key: string): Promise<FolderSlot | undefined> {
    if (!(await isOwnOutput(source, key))) return slotOf(source, key);
    folder.outputsListed++;
    return undefined;
  }

  function isWanted({ source, problem }: FolderSlot): boolean {
    // When outputs are written beside their sources, the input can include old thumbnails. So leave
    // out a file if its path is the planned output path of another source. This works even if there
    // is no journal of earlier runs.
    const mayBeThumbnail = store.isInPlace && !source.columns && problem?.code !== "UNSAFE_OUTPUT";
    const key = mayBeThumbnail ? store.keyOf(source) : undefined;
    if (key !== undefined && names.ownerOf(key) !== undefined) return false;
    store.guard.protect(source);
    return isInShard(source.id, shard);
  }

  async function* streamed(stream: AsyncIterable<Source>): AsyncGenerator<FolderSlot> {
    for await (const source of stream) {
      const key = store.keyOf(source);
      const slot = key === undefined ? slotOf(source) : await unlessOutput(source, key);
      if (slot && isWanted(slot)) yield slot;
    }
    isListComplete = !signal?.aborted;
  }

  const list = Array.isArray(sources) ? undefined : readableAhead(streamed(sources));
  let protecting = Promise.resolve();
  async function protectLeftOut(): Promise<void> {
    for (const source of leftOut?.splice(0) ?? [])
      if (!(await isOwnOutput(source, store.keyOf(source)))) store.guard.protect(source);
  }
  folder.protectSources = async ({ columns }) => {
    // This runs before an existing output file is replaced. A later row of the list may name that
    // file as a source, so read the rest of the list first. That is not needed for a plain list
    // (not a table) without --force. Such a run replaces only files that thumbs made, and never
    // treats those files as sources.
    if (list && isList && (force || columns)) {
      await list.readRest();
      const message = "its output was not replaced, because the list was not read to its end";
      if (!isListComplete) throw new ThumbsError("WRITE_FAILED", message);
    }
    protecting = protecting.then(protectLeftOut);
    await protecting;
  };
  if (list) return list.items;

  const slots: FolderSlot[] = [];
  const pause = yielder();
  for (const source of sources as Source[]) {
    const waiting = pause();
    if (waiting) await waiting;
    const key = store.keyOf(source);
    const slot = key === undefined ? slotOf(source) : await unlessOutput(source, key);
    if (slot) slots.push(slot);
  }
  if (presets.some(({ name }) => name !== undefined)) refuseTemplate(slots);
  const wanted = slots.filter(isWanted);
  // --dedupe keeps the earlier of two copies, so with that option the sources stay in the order in
  // which they were listed.
  return options.dedupe ? wanted : largestFirst(wanted, folder);
}

/**
 * Wraps a stream so that it can be read ahead. `items` yields the stream's items as they arrive.
 * `readRest` reads all the remaining items into a buffer, from which `items` later yields them.
 */
function readableAhead<Item>(stream: AsyncGenerator<Item>): {
  items: AsyncIterable<Item>;
  readRest(): Promise<void>;
} {
  const buffered: Item[] = [];
  let rest: Promise<void> | undefined;
  async function buffer(): Promise<void> {
    for await (const item of stream) buffered.push(item);
  }
  async function* items(): AsyncGenerator<Item> {
    for await (const item of stream) {
      yield item;
      if (rest) await rest;
    }
    await rest;
    yield* buffered;
  }
  return { items: items(), readRest: () => (rest ??= buffer()) };
}

/**
 * Moves the sources that need rendering to the front, the largest first, so that one big file does
 * not start last and keep the run waiting. To save system calls, the size is not read for a source
 * whose output is already in the journal of earlier runs.
 */
function largestFirst(slots: FolderSlot[], { store, options }: FolderContext): FolderSlot[] {
  const sizes = new Map<FolderSlot, number>();
  for (const slot of slots) {
    const target = slot.targets.at(0);
    const isRecorded =
      !target ||
      entryFor(store.journal, slot.source.id, target, ({ keys }) => keys.includes(target.key));
    if (isRecorded && !options.rendersAll) continue;
    // If two sources want the same name with {date}, the first to finish gets it. Sorting could
    // change the winner, so keep the original order.
    const mayBeContested = slot.targets.some(({ pattern }) => hasToken(pattern, "date"));
    if (mayBeContested || sizes.size === MAX_SORTED) return slots;
    sizes.set(slot, 0);
  }
  if (sizes.size === 0) return slots;
  for (const slot of sizes.keys()) sizes.set(slot, slot.source.size?.() ?? 0);
  const sorted = [...sizes].sort(([, a], [, b]) => b - a).map(([slot]) => slot);
  return sorted.concat(slots.filter((slot) => !sizes.has(slot)));
}

/** Throws if the user's name template makes two sources clash, or makes a source replace itself. */
function refuseTemplate(slots: FolderSlot[]): void {
  for (const { source, problem } of slots) {
    if (source.problem || !problem) continue;
    const { code, message } = problem;
    if (code === "UNSAFE_OUTPUT" || code === "NAME_COLLISION") throw new ThumbsError(code, message);
  }
}
