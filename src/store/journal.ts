/** What thumbs has made in one output folder: the merge of every run's append-only segment. */
import {
  appendFileSync,
  closeSync,
  existsSync,
  fstatSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  rmSync,
} from "node:fs";
import { join } from "node:path";
import { scratchError, systemCode } from "../basics/errors.ts";
import { type Entry, HEADER, readLines, toLine } from "./journal-format.ts";
import { isRunning, scratchName } from "./runs.ts";

const SEGMENT_NAME = /^journal-([\w-]+?)(\.merged)?\.log$/;
const MAX_SEGMENTS = 4;
const MAX_EARLIER = 4;
const READ_BYTES = 1 << 16;
const LINES_PER_WRITE = 1000;

export class Journal {
  private readonly byPath = new Map<string, Entry>();
  /** Paths by source. Only names with open tokens need it, so it is made on demand. */
  private bySource?: Map<string, string[]>;
  /** How far each segment has been read. */
  private readonly offsets = new Map<string, number>();
  private readonly ownSegment: string;
  private descriptor?: number;
  /** Lines on disk that no longer count. */
  private wasted = 0;

  constructor(
    private readonly folder: string,
    private readonly runId: string,
  ) {
    this.ownSegment = `journal-${runId}.log`;
    this.refresh();
  }

  at(path: string): Entry | undefined {
    return this.byPath.get(path);
  }

  /** The latest first. */
  of(source: string): Entry[] {
    if (!this.bySource) {
      this.bySource = new Map();
      for (const entry of this.entries()) this.index(entry);
    }
    const entries = this.bySource.get(source)?.flatMap((path) => this.at(path) ?? []) ?? [];
    return entries.filter((entry) => entry.source === source).sort((a, b) => b.at - a.at);
  }

  entries(): Iterable<Entry> {
    return this.byPath.values();
  }

  /** Reads what other runs have recorded since the last look. */
  refresh(): void {
    // A segment that vanishes has been merged into one that the listing may have missed.
    while (!this.segments().every((name) => name === this.ownSegment || this.readSegment(name)));
  }

  record(fields: Omit<Entry, "at">): Entry {
    const { path, source, keys, input, output, earlier, placeholder, details, decoder } = fields;
    // Clocks differ between machines, and this entry has to come after the one it replaces.
    const at = Math.max(Date.now(), (this.at(path)?.at ?? 0) + 1);
    const entry = { path, source, keys, input, output, at, earlier, placeholder, details, decoder };
    try {
      const header = this.descriptor === undefined ? HEADER : "";
      this.descriptor ??= openSync(join(this.folder, this.ownSegment), "a");
      appendFileSync(this.descriptor, header + toLine(entry));
    } catch (error) {
      throw scratchError(error);
    }
    this.merge(entry);
    return entry;
  }

  forget(entry: Entry): void {
    this.byPath.delete(entry.path);
    this.wasted++;
  }

  /** Rewrites the finished segments as one when they have grown untidy, keeping what `exists`. */
  close(exists: (entry: Entry) => boolean): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    const finished = this.segments().filter(
      (name) =>
        name === this.ownSegment || !isRunning(this.folder, SEGMENT_NAME.exec(name)?.[1] ?? ""),
    );
    if (finished.length <= MAX_SEGMENTS && this.wasted <= this.byPath.size / 4) return;
    this.refresh();
    const temporary = join(this.folder, scratchName(this.runId), "journal");
    appendFileSync(temporary, HEADER);
    const kept = [...this.entries()].filter(exists);
    for (let at = 0; at < kept.length; at += LINES_PER_WRITE) {
      const lines = kept.slice(at, at + LINES_PER_WRITE).map(toLine);
      // The old segments go next, so the new one has to be on the disk first.
      appendFileSync(temporary, lines.join(""), { flush: at + LINES_PER_WRITE >= kept.length });
    }
    renameSync(temporary, join(this.folder, `journal-${this.runId}.merged.log`));
    for (const name of finished) rmSync(join(this.folder, name), { force: true });
  }

  private segments(): string[] {
    if (!existsSync(this.folder)) return [];
    const files = readdirSync(this.folder, { withFileTypes: true }).filter((file) => file.isFile());
    return files.map(({ name }) => name).filter((name) => SEGMENT_NAME.test(name));
  }

  private readSegment(name: string): boolean {
    let descriptor: number;
    try {
      descriptor = openSync(join(this.folder, name), "r");
    } catch (error) {
      if (systemCode(error) === "ENOENT") return false;
      throw error;
    }
    try {
      let offset = this.offsets.get(name) ?? 0;
      const buffer = Buffer.allocUnsafe(
        Math.max(0, Math.min(READ_BYTES, fstatSync(descriptor).size - offset)),
      );
      for (let consumed = buffer.length; consumed > 0; offset += consumed) {
        const length = readSync(descriptor, buffer, 0, buffer.length, offset);
        consumed = readLines(buffer.subarray(0, length), (entry) =>
          entry ? this.merge(entry) : this.wasted++,
        );
      }
      this.offsets.set(name, offset);
      return true;
    } finally {
      closeSync(descriptor);
    }
  }

  private merge(incoming: Entry): void {
    const present = this.at(incoming.path);
    let entry = incoming;
    if (present) {
      const [newer, older] = incoming.at >= present.at ? [incoming, present] : [present, incoming];
      const hashes = new Set([
        older.output.hash,
        ...(newer.earlier ?? []),
        ...(older.earlier ?? []),
      ]);
      hashes.delete(newer.output.hash);
      if (hashes.size > 0) newer.earlier = [...hashes].slice(0, MAX_EARLIER);
      this.forget(present);
      entry = newer;
    }
    this.byPath.set(entry.path, entry);
    this.index(entry);
  }

  private index({ source, path }: Entry): void {
    const paths = this.bySource?.get(source) ?? [];
    if (!paths.includes(path)) this.bySource?.set(source, paths.concat(path));
  }
}

/** Whether thumbs wrote these bytes at the entry's path. */
export const isOwnWork = (entry: Entry | undefined, hash: string): boolean =>
  entry?.output.hash === hash || entry?.earlier?.includes(hash) === true;
