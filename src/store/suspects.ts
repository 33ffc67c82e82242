/**
 * Finds the source that crashed an earlier run. A crash in native code on a worker thread ends the
 * whole process, so each run keeps a file that lists the sources being rendered. The next run
 * treats the sources in a dead run's file as suspects. It renders each in a child process, so that
 * a crash fails only that source.
 */
import { closeSync, existsSync, openSync, readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { scratchError } from "../basics/errors.ts";
import { shortHash } from "../basics/hash.ts";
import type { Outcome } from "../image/job.ts";
import type { Journal } from "./journal.ts";

const IN_HAND = "in-hand";
/** The file has one fixed-width slot for each running job: a hash of 16 digits and a line break. */
const SLOT_BYTES = 17;
const EMPTY_SLOT = " ".repeat(SLOT_BYTES);

export class Suspects {
  private readonly known: Set<string>;
  private readonly freeSlots: number[] = [];
  private slots = 0;
  private descriptor?: number;

  constructor(
    private readonly journal: Journal,
    private readonly scratch: string,
  ) {
    this.known = new Set(journal.notesOn("suspect").map(({ key }) => key));
  }

  takeFrom(deadScratch: string): void {
    const list = join(deadScratch, IN_HAND);
    const keys = existsSync(list) ? readFileSync(list, "latin1").match(/[0-9a-f]{16}/g) : null;
    for (const key of keys ?? []) {
      this.journal.note("suspect", key, "in hand");
      this.known.add(key);
    }
  }

  /**
   * Runs a source's job, and keeps the source listed in this run's file while the job runs. A
   * source stops being a suspect once its job ends without a crash.
   */
  async watch(source: string, run: (isSuspect: boolean) => Promise<Outcome>): Promise<Outcome> {
    const key = shortHash(source);
    const slot = this.freeSlots.pop() ?? this.slots++;
    this.write(slot, `${key}\n`);
    const outcome = await run(this.known.has(key));
    this.write(slot, EMPTY_SLOT);
    this.freeSlots.push(slot);
    const isCleared =
      outcome.kind === "rendered" ||
      (outcome.kind === "failed" && outcome.error.code !== "CRASHED");
    if (isCleared && this.known.delete(key)) this.journal.note("suspect", key);
    return outcome;
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
  }

  private write(slot: number, text: string): void {
    try {
      this.descriptor ??= openSync(join(this.scratch, IN_HAND), "w");
      writeSync(this.descriptor, text, slot * SLOT_BYTES);
    } catch (error) {
      throw scratchError(error);
    }
  }
}
