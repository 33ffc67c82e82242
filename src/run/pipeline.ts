/** The whole job, once: list → plan → acquire → drop the fresh → render → accept → count → finish. */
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
  /** How many sources to have in hand. */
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

  /** The first source to meet a failure such as a full disk reports it, for all. */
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
    // With nothing done yet, the run could not start.
    const failure = toFailure(error, "UNREADABLE");
    if (summary.total === 0 || failure.code === "BAD_INSTALL") throw error;
    summary.errors = [failure];
  }
}
