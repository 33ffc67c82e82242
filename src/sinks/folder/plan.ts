/** Decides which sources a pass works on, and what each is to become. */
import { yielder } from "../../basics/as-completed.ts";
import { type Failure, ThumbsError, toFailure } from "../../basics/errors.ts";
import { isInShard, type Share } from "../../basics/hash.ts";
import { rendererVersion } from "../../basics/version.ts";
import { columnsIn } from "../../plan/naming.ts";
import { type OutputOptions, planner } from "../../plan/targets.ts";
import type { Input, Source } from "../../sources/source.ts";
import { type Folder, FolderSlot } from "./slot.ts";

export interface PlanOptions {
  presets: OutputOptions[];
  shard?: Share;
}

/** A listing is planned whole, so that a template which collides is refused before any work. */
export async function planSlots(
  sources: Input["sources"],
  roots: string[],
  folder: Folder,
  { presets, shard }: PlanOptions,
  ids?: string[],
): Promise<FolderSlot[] | AsyncIterable<FolderSlot>> {
  const { store, names } = folder;
  const targetsOf = planner(presets, rendererVersion(), store.storage.fold);
  const isNamedByColumn = presets.some(({ name }) => columnsIn(name).length > 0);
  let rows = 0;

  function slotOf(source: Source, key: string | undefined): FolderSlot | undefined {
    const row = rows++;
    ids?.push(source.id);
    const failing = (problem: Failure): FolderSlot =>
      Object.assign(new FolderSlot(folder, source, row, []), { problem });
    if (source.problem) return failing(source.problem);
    store.guard.protect(source);
    try {
      const targets = targetsOf(source);
      if (targets.length === 0) return undefined;
      // A name from a cell belongs to the table's input, and two rows can have one source.
      const claimant = isNamedByColumn ? `entry ${row + 1} (${source.id})` : source.id;
      const owned = isNamedByColumn ? { id: source.id, name: source.name, root: roots[0] } : source;
      const slot = new FolderSlot(folder, source, row, targets, claimant, owned);
      slot.problem = names.reserve(claimant, targets);
      if (key !== undefined && names.ownerOf(key) === claimant) {
        const message = `${source.id} would be replaced by its own output, and sources are never replaced; use another output folder or name`;
        slot.problem = { code: "UNSAFE_OUTPUT", message };
      }
      return slot;
    } catch (error) {
      return failing(toFailure(error, "BAD_NAME"));
    }
  }

  function isWanted({ source, problem }: FolderSlot): boolean {
    // In place and without a journal, a file under another source's output name is a thumbnail.
    const key = problem?.code === "UNSAFE_OUTPUT" ? undefined : store.keyOf(source);
    return (key === undefined || names.ownerOf(key) === undefined) && isInShard(source.id, shard);
  }

  if (!Array.isArray(sources)) {
    return (async function* (): AsyncGenerator<FolderSlot> {
      for await (const source of sources) {
        const key = store.keyOf(source);
        const slot = !(key !== undefined && (await store.isOutput(key))) && slotOf(source, key);
        if (slot && isWanted(slot)) yield slot;
      }
    })();
  }
  const slots: FolderSlot[] = [];
  const pause = yielder();
  for (const source of sources) {
    const waiting = pause();
    if (waiting) await waiting;
    const key = store.keyOf(source);
    const slot = !(key !== undefined && (await store.isOutput(key))) && slotOf(source, key);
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
