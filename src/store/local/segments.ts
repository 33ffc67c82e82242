/**
 * Reads and writes the journal's files in a local folder. Each run appends to one file of its own,
 * called a segment.
 */
import { appendFileSync, closeSync, existsSync, openSync, readdirSync, readSync } from "node:fs";
import { join } from "node:path";
import { scratchError, systemCode } from "../../basics/errors.ts";
import { tryLstat } from "../../basics/files.ts";
import { move, remove } from "../../basics/move.ts";
import type { JournalRecord, Segments } from "../journal.ts";
import { HEADER, readLines, toLine } from "../journal-format.ts";
import { isRunning } from "../runs.ts";

const SEGMENT_NAME = /^journal-([\w-]+?)(\.merged)?\.log$/;
const READ_BYTES = 1 << 16;
const LINES_PER_WRITE = 1000;

type Take = (record?: JournalRecord) => void;

export function segmentsIn(folder: string): string[] {
  if (!existsSync(folder)) return [];
  const isSegment = (name: string): unknown =>
    SEGMENT_NAME.test(name) && tryLstat(join(folder, name))?.isFile() !== false;
  return readdirSync(folder).filter(isSegment);
}

export class LocalSegments implements Segments {
  /** How many bytes of each segment have been read. */
  private readonly offsets = new Map<string, number>();
  private readonly own: string;
  private descriptor?: number;
  private buffer = Buffer.allocUnsafe(READ_BYTES);

  constructor(
    private readonly folder: string,
    /**
     * The folder that holds each run's scratch folder. A run touches its scratch folder regularly,
     * which shows that it is still alive.
     */
    private readonly runsFolder: string,
    private readonly runId: string,
  ) {
    this.own = `journal-${runId}.log`;
  }

  async readNew(take: Take): Promise<void> {
    // If a segment vanishes, another run has merged it into a new one, so the folder is listed
    // again.
    while (!segmentsIn(this.folder).every((name) => name === this.own || this.read(name, take)));
  }

  append(record: JournalRecord): void {
    try {
      const header = this.descriptor === undefined ? HEADER : "";
      this.descriptor ??= openSync(join(this.folder, this.own), "a");
      appendFileSync(this.descriptor, header + toLine(record));
    } catch (error) {
      throw scratchError(error);
    }
  }

  async close(): Promise<string[]> {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    return segmentsIn(this.folder).filter(
      (name) =>
        name === this.own || !isRunning(this.runsFolder, SEGMENT_NAME.exec(name)?.[1] ?? ""),
    );
  }

  async replace(finished: string[], records: JournalRecord[], scratch: string): Promise<void> {
    const temporary = join(scratch, "journal");
    appendFileSync(temporary, HEADER);
    for (let at = 0; at < records.length; at += LINES_PER_WRITE) {
      const lines = records.slice(at, at + LINES_PER_WRITE).map(toLine);
      // The last write is flushed to the disk, so that the merged records are safe before the old
      // segments are removed.
      appendFileSync(temporary, lines.join(""), { flush: at + LINES_PER_WRITE >= records.length });
    }
    move(temporary, join(this.folder, `journal-${this.runId}.merged.log`));
    for (const name of finished) remove(join(this.folder, name));
  }

  private read(name: string, take: Take): boolean {
    let descriptor: number;
    try {
      descriptor = openSync(join(this.folder, name), "r");
    } catch (error) {
      // On Windows, opening a file that is being deleted fails with an error other than ENOENT, so
      // also check whether the file is gone.
      if (systemCode(error) === "ENOENT" || !existsSync(join(this.folder, name))) return false;
      throw error;
    }
    try {
      for (let offset = this.offsets.get(name) ?? 0; ; this.offsets.set(name, offset)) {
        const length = readSync(descriptor, this.buffer, 0, this.buffer.length, offset);
        const consumed = readLines(this.buffer.subarray(0, length), take);
        offset += consumed;
        if (consumed > 0) continue;
        if (length < this.buffer.length) return true;
        // A full buffer held no line break, so the line needs a larger one.
        this.buffer = Buffer.allocUnsafe(2 * length);
      }
    } finally {
      closeSync(descriptor);
    }
  }
}
