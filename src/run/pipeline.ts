/**
 * The main loop. Each source is listed, planned and fetched, and then rendered unless its outputs
 * are up to date. The sink (a folder, one file or tar shards) stores the outputs, and the result is
 * counted.
 */
import { asCompleted } from "../basics/as-completed.ts";
import { endsRun, isSkip, ThumbsError, toFailure } from "../basics/errors.ts";
import { cancelled, type FileResult, type Summary } from "../report/results.ts";
import type { Sink, Slot } from "../sinks/sink.ts";
import type { Input } from "../sources/source.ts";
import { count } from "./counter.ts";
import type { Dedupe } from "./dedupe.ts";
import { type Producer, produce } from "./produce.ts";

export interface Pipeline extends Producer {
  input: Input;
  sink: Sink;
  dedupe?: Dedupe;
  stop: AbortController;
  /** How many sources may be in progress at once. */
  inFlight(): number;
  onProgress?(finished: number): void;
}

/** Yields each source's result as it ends, and adds it to `summary`. */
export async function* pipeline(parts: Pipeline, summary: Summary): AsyncGenerator<FileResult> {
  const { input, sink, dedupe, stop, inFlight, onProgress } = parts;
  const postponed = new Set<string>();
  let finished = 0;

  async function work(slot: Slot): Promise<FileResult[]> {
    const turn = dedupe?.takeTurn();
    const ending = await produce(slot, parts);
    onProgress?.(++finished);
    const mayPass = ending.kind === "failed" && !isSkip(ending.error) && !stop.signal.aborted;
    if (mayPass && input.postpones?.(slot.source)) postponed.add(slot.source.id);
    const results = await (turn ? turn(slot, ending) : slot.accept(ending));
    return results.filter(({ source }) => !postponed.has(source)).map(stopIfFatal);
  }

  /**
   * Stops the run after a failure that would hit every source, such as a full disk. The first
   * source with such a failure reports it. Later sources with such a failure are reported as
   * cancelled.
   */
  function stopIfFatal(result: FileResult): FileResult {
    if (!result.error || !endsRun(result.error)) return result;
    if (result.error.code === "BAD_INSTALL")
      throw new ThumbsError("BAD_INSTALL", result.error.message);
    if (stop.signal.aborted) return cancelled(result.source);
    stop.abort();
    return result;
  }

  function counted(result: FileResult): FileResult {
    count(summary, result);
    sink.note?.(result);
    return result;
  }

  try {
    for await (const results of asCompleted(sink.slots, inFlight, work, stop))
      for (const result of results) yield counted(result);
    for await (const result of sink.flush?.(!stop.signal.aborted) ?? []) yield counted(result);
    if (!stop.signal.aborted) await sink.finish?.(summary);
  } catch (error) {
    // An error before any result means that the run could not start, so it is thrown. Later ones go
    // into the summary.
    const failure = toFailure(error, "UNREADABLE");
    if (summary.total === 0 || failure.code === "BAD_INSTALL") throw error;
    summary.errors = [failure];
  }
}
