/** Decides which sources a pass works on, and what each is to become. */
import { yielder } from "../../basics/as-completed.ts";
import { type Failure, reasonOf, systemCode, ThumbsError } from "../../basics/errors.ts";
import { canonicalPath, tryStat } from "../../basics/files.ts";
import { isInShard, type Share } from "../../basics/hash.ts";
import { rendererVersion } from "../../basics/version.ts";
import { columnsIn } from "../../plan/naming.ts";
import { type OutputOptions, planner } from "../../plan/targets.ts";
import type { Input, Source } from "../../sources/source.ts";
import { marksOf } from "../../store/marks.ts";
import { type Folder, FolderSlot } from "./slot.ts";

export interface PlanOptions {
  presets: OutputOptions[];
  shard?: Share;
  fromList?: unknown;
  force: boolean;
}

/** A listing is planned whole, so that a template which collides is refused before any work. */
export async function planSlots(
  { sources, isList }: Input,
  folder: Folder,
  { presets, shard, fromList, force }: PlanOptions,
  ids?: string[],
): Promise<FolderSlot[] | AsyncIterable<FolderSlot>> {
  const { store, names } = folder;
  const targetsOf = planner(presets, rendererVersion(), store.storage.fold);
  const isNamedByColumn = presets.some(({ name }) => columnsIn(name).length > 0);
  // A name from a cell belongs to its table. One that comes through a pipe cannot be known again.
  const isTableKnown = isNamedByColumn && typeof fromList === "string" && tryStat(fromList);
  const owner = isTableKnown
    ? marksOf(canonicalPath(fromList), store.storage.root).places.at(-1)
    : undefined;
  let rows = 0;

  function slotOf(source: Source, key?: string): FolderSlot | undefined {
    const row = rows++;
    ids?.push(source.id);
    const failing = (problem: Failure): FolderSlot =>
      Object.assign(new FolderSlot(folder, source, row, []), { problem });
    if (source.problem) return failing(source.problem);
    try {
      const targets = targetsOf(source);
      if (targets.length === 0) return undefined;
      // Two rows of a table can have one source.
      const claimant = isNamedByColumn
        ? `row ${source.rowNumber ?? row + 1} (${source.id})`
        : source.id;
      const owned = owner ? { id: source.id, name: source.name, owner } : source;
      const slot = new FolderSlot(folder, source, row, targets, claimant, owned);
      slot.problem = names.reserve(claimant, targets);
      if (key !== undefined && names.ownerOf(key) === claimant) {
        const message = `${source.id} would be replaced by its own output, and sources are never replaced; use another output folder or name`;
        slot.problem = { code: "UNSAFE_OUTPUT", message };
      }
      return slot;
    } catch (error) {
      // A column that the first row lacks is a slip in the template.
      if (row === 0 && systemCode(error) === "BAD_OPTION") throw error;
      return failing({ code: "BAD_NAME", message: reasonOf(error) });
    }
  }

  /** A table's row is a source whatever its file is, so that each has a result. */
  const keyOf = (source: Source): string | undefined =>
    source.columns ? undefined : store.keyOf(source);

  async function unlessOutput(source: Source, key: string): Promise<FolderSlot | undefined> {
    if (!(await store.isOutput(key))) return slotOf(source, key);
    folder.outputsListed++;
    return undefined;
  }

  function isWanted({ source, problem }: FolderSlot): boolean {
    // In place and without a journal, a file under another source's output name is a thumbnail.
    const key = store.isInPlace && problem?.code !== "UNSAFE_OUTPUT" ? keyOf(source) : undefined;
    if (key !== undefined && names.ownerOf(key) !== undefined) return false;
    store.guard.protect(source);
    return isInShard(source.id, shard);
  }

  async function* streamed(stream: AsyncIterable<Source>): AsyncGenerator<FolderSlot> {
    // With --force, an output could take the name of a source that is further down a list.
    const waiting: FolderSlot[] | undefined = force && isList ? [] : undefined;
    for await (const source of stream) {
      const key = keyOf(source);
      const slot = key === undefined ? slotOf(source) : await unlessOutput(source, key);
      if (!slot || !isWanted(slot)) continue;
      if (waiting) waiting.push(slot);
      else yield slot;
    }
    yield* waiting ?? [];
  }
  if (!Array.isArray(sources)) return streamed(sources);

  const slots: FolderSlot[] = [];
  const pause = yielder();
  for (const source of sources) {
    const waiting = pause();
    if (waiting) await waiting;
    const key = keyOf(source);
    const slot = key === undefined ? slotOf(source) : await unlessOutput(source, key);
    if (slot) slots.push(slot);
  }
  if (presets.some(({ name }) => name !== undefined)) refuseTemplate(slots);
  return slots.filter(isWanted);
}

function refuseTemplate(slots: FolderSlot[]): void {
  for (const { source, problem } of slots) {
    if (source.problem || !problem) continue;
    const { code, message } = problem;
    if (code === "UNSAFE_OUTPUT") throw new ThumbsError(code, message);
    if (code === "NAME_COLLISION")
      throw new ThumbsError(code, `${message}; add {dir}, {srcext} or {size} to the name template`);
  }
}
