/**
 * Implements `--dedupe`, which keeps only the first of several sources with the same bytes. Sources
 * can finish rendering in any order, so this module buffers each source's outcome (an `Ending`). It
 * then hands the outcomes to the sink in the order of the input. The sink is the object that stores
 * the outputs.
 */
import { join } from "node:path";
import { Digests } from "../basics/digests.ts";
import { remove } from "../basics/move.ts";
import type { Stamp } from "../basics/stamp.ts";
import type { FileResult } from "../report/results.ts";
import type { Ending, Sink, Slot } from "../sinks/sink.ts";

type Turn = (slot: Slot, ending: Ending) => Promise<FileResult[]>;

const isDuplicate = (ending: Ending): boolean =>
  ending.kind === "failed" && ending.error.code === "DUPLICATE";

export class Dedupe {
  /**
   * Maps a SHA-256 to the input position of the first source that had this hash and got an output.
   */
  private readonly firsts = new Digests();
  /**
   * For each SHA-256, a promise that settles once the sink has handled the latest source with those
   * bytes. The next source with the same bytes waits for that promise.
   */
  private readonly accepting = new Map<string, Promise<unknown>>();
  /**
   * Sources that finished before an earlier one, by their position. They wait here without blocking
   * a worker.
   */
  private readonly waiting = new Map<number, [Slot, Ending]>();
  private turns = 0;
  private next = 0;

  constructor(
    private readonly sink: Sink,
    private readonly scratch: string,
    private readonly produceAgain: (slot: Slot) => Promise<Ending>,
  ) {}

  duplicateOf(stamp: Stamp | undefined): Ending | undefined {
    const first = stamp?.sha256 ? this.firsts.rowOf(stamp.sha256) : undefined;
    if (first === undefined) return undefined;
    const message = `it has the bytes of ${this.sink.nameOf(first)}`;
    return { kind: "failed", error: { code: "DUPLICATE", message }, stamp };
  }

  /**
   * Reserves the next position in the order, and returns a function to call with that source's
   * outcome. Call `takeTurn` once for each source, in the input's order. The returned function
   * buffers the outcome. It then sends to the sink every buffered outcome whose earlier sources
   * have all finished.
   */
  takeTurn(): Turn {
    const turn = this.turns++;
    return async (slot, ending) => {
      this.waiting.set(turn, [slot, ending]);
      const results: Promise<FileResult[]>[] = [];
      for (let ready = this.waiting.get(this.next); ready; ready = this.waiting.get(this.next)) {
        this.waiting.delete(this.next++);
        results.push(this.afterCopies(...ready));
      }
      return (await Promise.all(results)).flat();
    };
  }

  private afterCopies(slot: Slot, ending: Ending): Promise<FileResult[]> {
    const sha256 = ending.stamp?.sha256;
    if (!sha256) return slot.accept(ending);
    const results = Promise.resolve(this.accepting.get(sha256))
      .then(() => this.accept(slot, ending))
      .finally(() => this.accepting.get(sha256) === results && this.accepting.delete(sha256));
    this.accepting.set(sha256, results);
    return results;
  }

  private async accept(slot: Slot, given: Ending): Promise<FileResult[]> {
    // An earlier run may have skipped this source as a copy of a source that has since gone. In
    // that case, render it after all.
    const isOrphan = isDuplicate(given) && !this.duplicateOf(given.stamp);
    const ending = isOrphan ? await this.produceAgain(slot) : given;
    const duplicate = this.duplicateOf(ending.stamp);
    for (const { temporary } of duplicate && ending.kind === "rendered" ? ending.files : [])
      remove(join(this.scratch, temporary));
    if (duplicate) return slot.accept(duplicate);

    const results = await slot.accept(ending);
    const sha256 = ending.stamp?.sha256;
    const hasPicture = ending.kind !== "failed" && ending.kind !== "cancelled";
    const isRefused = results.length === 1 && results[0].error !== undefined;
    if (sha256 && hasPicture && !isRefused && !this.duplicateOf(ending.stamp))
      this.firsts.add(sha256, slot.row);
    return results;
  }
}
