/**
 * Stores the journal in a bucket. An object cannot be appended to, so each flush writes a new
 * object, called a segment.
 */
import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import pRetry from "p-retry";
import { type Failure, reasonOf, ThumbsError } from "../../basics/errors.ts";
import {
  type Bucket,
  BucketError,
  type BucketObject,
  PATIENT_RETRIES,
  REQUESTS_AT_ONCE,
  statusOf,
} from "../../basics/s3-bucket.ts";
import type { JournalRecord, Segments } from "../journal.ts";
import { HEADER, readLines, toLine } from "../journal-format.ts";
import { upload, withChecksum } from "./upload.ts";

/** Appended records are written after this delay, unless a flush writes them sooner. */
const FLUSH_MS = 2000;
/**
 * How long a flush waits for more calls to `flush`, so that all their records go into one segment.
 * Without the wait there would be very many segments, since every upload needs a flush first. The
 * wait is `shareOfRun` times the time that the run has taken so far, so that short runs stay quick.
 * It lasts at most `maxMs`, and ends early once `enoughCallers` are waiting.
 */
const GATHERING = { shareOfRun: 0.02, maxMs: 500, enoughCallers: REQUESTS_AT_ONCE };
const SEGMENT_NAME = /^journal-[\w.-]+\.log$/;
const LINES_PER_WRITE = 1000;

type RecordTaker = (record?: JournalRecord) => void;

/**
 * Returns the key under which a record waits to be written. If two waiting records have the same
 * key, only the later record is written.
 */
const subjectOf = (record: JournalRecord): string =>
  "topic" in record
    ? `${record.topic} ${record.key}`
    : `${record.path}\0${record.source}\0${record.output.hash}`;

export class BucketSegments implements Segments {
  /**
   * The segments that this run has read or written, by key. The promise gives false if the segment
   * had been deleted.
   */
  private readonly known = new Map<string, Promise<boolean>>();
  private readonly inTurn = pLimit(REQUESTS_AT_ONCE);
  private waiting = new Map<string, string>();
  private writing: Promise<void> = Promise.resolve();
  /**
   * The write that is scheduled but has not begun. Calls to `flush` share it until it begins.
   * `callers` counts them, and `start()` skips the rest of the delay.
   */
  private next?: { callers: number; start(): void };
  private readonly startedAt = performance.now();
  private timer?: NodeJS.Timeout;
  private count = 0;

  constructor(
    private readonly bucket: Bucket,
    private readonly prefix: string,
    private readonly runId: string,
  ) {}

  async readNew(take: RecordTaker): Promise<void> {
    const reads: Promise<boolean>[] = [];
    const listed: BucketObject[] = [];
    for await (const { objects } of this.bucket.list(this.prefix, "/")) listed.push(...objects);
    for (const object of listed) {
      if (!SEGMENT_NAME.test(object.key.slice(this.prefix.length))) continue;
      const read = this.known.get(object.key) ?? this.inTurn(() => this.read(object, take));
      this.known.set(object.key, read);
      reads.push(read);
    }
    // If a segment has vanished, another run has merged it into a new one, so the listing is
    // repeated to find that.
    if ((await Promise.all(reads)).includes(false)) await this.readNew(take);
  }

  append(record: JournalRecord): void {
    this.waiting.set(subjectOf(record), toLine(record));
    // An error of this background flush can be ignored here. Every later flush rejects with the
    // same error, and its caller reports it.
    this.timer ??= setTimeout(() => this.flush().catch(() => {}), FLUSH_MS).unref();
  }

  flush(): Promise<void> {
    if (this.waiting.size === 0) return this.writing;
    this.next ??= { callers: 0, start: this.scheduleWrite() };
    if (++this.next.callers === GATHERING.enoughCallers) this.next.start();
    return this.writing;
  }

  async close(): Promise<string[]> {
    return [...this.known.keys()];
  }

  async replace(finished: string[], records: JournalRecord[], scratch: string): Promise<void> {
    const { bucket } = this;
    const path = join(scratch, "journal");
    function* text(): Generator<string> {
      yield HEADER;
      for (let at = 0; at < records.length; at += LINES_PER_WRITE)
        yield records
          .slice(at, at + LINES_PER_WRITE)
          .map(toLine)
          .join("");
    }
    await pipeline(text(), createWriteStream(path));
    const key = `${this.prefix}journal-${this.runId}.merged.log`;
    // No other run uses this key, so the write needs no condition.
    await upload(bucket, { key, path }, (write) => write({}));
    await this.inTurn.map(finished, (Key) =>
      bucket.send((s3) => s3.deleteObject({ Bucket: bucket.name, Key })),
    );
  }

  /**
   * Schedules a write for after a short delay and after the write in progress. Returns a function
   * that cuts the delay short.
   */
  private scheduleWrite(): () => void {
    const early = new AbortController();
    const ms = (performance.now() - this.startedAt) * GATHERING.shareOfRun;
    const wait = sleep(Math.min(ms, GATHERING.maxMs), undefined, early).catch(() => {});
    this.writing = Promise.all([wait, this.writing]).then(() => this.write());
    return () => early.abort();
  }

  /**
   * Writes the unwritten records as one segment. A failure ends the run, since no output may be
   * uploaded without its record.
   */
  private async write(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = this.next = undefined;
    const lines = this.waiting;
    this.waiting = new Map();
    const { bucket } = this;
    const Key = `${this.prefix}journal-${this.runId}-${this.count++}.log`;
    const body = withChecksum(Buffer.from(HEADER + [...lines.values()].join("")));
    this.known.set(Key, Promise.resolve(true));
    const put = () => bucket.send((s3) => s3.putObject({ Bucket: bucket.name, Key, ...body }));
    const shouldRetry = ({ error }: { error: Error }): boolean =>
      (error as Partial<Failure>).transient === true && statusOf(error) !== 501;
    try {
      await pRetry(put, { ...PATIENT_RETRIES, shouldRetry });
    } catch (error) {
      throw new ThumbsError(
        statusOf(error) === 403 ? "READ_ONLY" : "BAD_OUTPUT",
        `cannot write the journal in s3://${bucket.name}/${this.prefix}: ${reasonOf(error)}`,
      );
    }
  }

  private async read(object: BucketObject, take: RecordTaker): Promise<boolean> {
    let rest: Buffer = Buffer.alloc(0);
    try {
      for await (const piece of this.bucket.read(object)) {
        rest = Buffer.concat([rest, piece]);
        rest = rest.subarray(readLines(rest, take));
      }
      return true;
    } catch (error) {
      // The segment is removed from `known`, because a merge deletes every known segment, and would
      // lose the records that could not be read.
      this.known.delete(object.key);
      if (statusOf(error) === 404) return false;
      if ((error as BucketError).kind !== "InvalidObjectState") throw error;
      throw new BucketError(
        `its journal ${object.key} has been archived, and cannot be read; restore the objects under ${this.prefix}, and keep them out of the bucket's lifecycle rules or use --state-dir`,
      );
    }
  }
}
