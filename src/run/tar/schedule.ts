/** Works through the rows of several shards at once, so that one slow row does not idle the rest. */
import { EventEmitter, once } from "node:events";
import { asCompleted, yielder } from "../../basics/as-completed.ts";
import { endsRun } from "../../basics/errors.ts";
import { cancelled, type FileResult } from "../../report/results.ts";
import type { Source } from "../../sources/source.ts";
import { type Run, stopsRun } from "../frame.ts";
import { unsuccessful } from "../records.ts";
import type { Rows } from "./rows.ts";
import { failureOf } from "./sample.ts";
import type { Shard } from "./shard.ts";

/** No shard is begun while these many rows, and two shards, are in hand. It bounds the memory. */
const MAX_ROWS_IN_HAND = 20_000;

interface InHand {
  shard: Shard;
  unmade: number;
  /** With `dedupe`, shards are finished in their order. */
  turn?: Promise<unknown>;
  endTurn?(): void;
}

/** Gives the results of a shard's rows when it is in place, so that `done` means on the disk. */
export async function* shardResults(
  rows: Rows,
  shardFor: (number: number, sources: Source[]) => Shard,
  inFlight: () => number,
  { settings, hooks, stop }: Run,
): AsyncGenerator<FileResult> {
  const { signal } = stop;
  const maxShards = Math.max(2, Math.ceil(MAX_ROWS_IN_HAND / (settings.tar as number)));
  const inHand = new Set<InHand>();
  const changes = new EventEmitter();
  let [nextShard, made] = [0, 0];
  let fatal: { source: Source; result: FileResult } | undefined;

  async function* eachRow(): AsyncGenerator<[InHand, position: number]> {
    let turn: Promise<unknown> | undefined;
    for await (const [number, sources] of rows) {
      if (signal.aborted) return;
      const held: InHand = { shard: shardFor(number, sources), unmade: sources.length, turn };
      if (settings.dedupe)
        turn = new Promise<void>((resolve) => {
          held.endTurn = resolve;
        });
      inHand.add(held);
      nextShard = number + 1;
      await held.shard.open();
      for (const position of sources.keys()) yield [held, position];
      while (inHand.size >= maxShards) await once(changes, "finished");
    }
  }

  async function work([held, position]: [InHand, number]): Promise<
    [Shard, FileResult[]] | undefined
  > {
    const { shard } = held;
    const failure = failureOf(await shard.make(position));
    const source = shard.sources[position];
    if (failure && endsRun(failure) && !signal.aborted) {
      fatal = { source, result: unsuccessful(source.id, failure) };
      stop.abort();
    }
    hooks.onProgress?.(++made);
    if (--held.unmade > 0) return undefined;
    await held.turn;
    const results = await shard.finish().finally(held.endTurn);
    inHand.delete(held);
    changes.emit("finished");
    return [shard, results];
  }

  const pause = yielder();
  async function* reported(sources: Source[], results?: FileResult[]): AsyncGenerator<FileResult> {
    for (const [position, source] of sources.entries()) {
      const result =
        source === fatal?.source
          ? fatal.result
          : stopsRun(results?.[position] ?? cancelled(source.id), stop);
      yield Object.assign(result, source.columns && { columns: source.columns });
      await pause();
    }
  }

  for await (const finished of asCompleted(eachRow(), inFlight, work, stop))
    if (finished) yield* reported(finished[0].sources, finished[1]);
  for (const { shard } of inHand) yield* reported(shard.sources);
  if (signal.aborted) yield* reported(rows.listedFrom(nextShard) ?? []);
}
