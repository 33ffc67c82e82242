/** The journal in a bucket. An object cannot grow, so a run writes a new segment every few seconds. */
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import {
  type Bucket,
  type BucketObject,
  REQUESTS_AT_ONCE,
  statusOf,
} from "../../basics/s3-bucket.ts";
import type { JournalRecord, Segments } from "../journal.ts";
import { HEADER, readLines, toLine } from "../journal-format.ts";
import { refusal } from "./storage.ts";
import { upload } from "./upload.ts";

const FLUSH_MS = 2000;
const SEGMENT_NAME = /^journal-[\w.-]+\.log$/;
const LINES_PER_WRITE = 1000;

type Take = (record?: JournalRecord) => void;

/** Of two waiting records that agree in this, the later says all. */
const subjectOf = (record: JournalRecord): string =>
  "topic" in record
    ? `${record.topic} ${record.key}`
    : `${record.path}\0${record.source}\0${record.output.hash}`;

export class BucketSegments implements Segments {
  /** Those that this run has read or written. Each says whether it was still there. */
  private readonly known = new Map<string, Promise<boolean>>();
  private readonly inTurn = pLimit(REQUESTS_AT_ONCE);
  private waiting = new Map<string, string>();
  private writing: Promise<void> = Promise.resolve();
  private timer?: NodeJS.Timeout;
  private count = 0;

  constructor(
    private readonly bucket: Bucket,
    private readonly prefix: string,
    private readonly runId: string,
  ) {}

  async readNew(take: Take): Promise<void> {
    const reads: Promise<boolean>[] = [];
    const listed: BucketObject[] = [];
    for await (const { objects } of this.bucket.list(this.prefix, "/")) listed.push(...objects);
    for (const object of listed) {
      if (!SEGMENT_NAME.test(object.key.slice(this.prefix.length))) continue;
      const read = this.known.get(object.key) ?? this.inTurn(() => this.read(object, take));
      this.known.set(object.key, read);
      reads.push(read);
    }
    // A segment that vanishes has been merged into one that the listing may have missed.
    if ((await Promise.all(reads)).includes(false)) await this.readNew(take);
  }

  append(record: JournalRecord): void {
    this.waiting.set(subjectOf(record), toLine(record));
    // Lines that fail to go wait for the next flush, and the last one reports it.
    this.timer ??= setTimeout(() => this.flush().catch(() => {}), FLUSH_MS).unref();
  }

  /** One write at a time, so that all who ask during it share the next. */
  flush(): Promise<void> {
    const write = (): Promise<void> => this.write();
    this.writing = this.writing.then(write, write);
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
    await writeFile(path, text());
    await upload(bucket, { key: `${this.prefix}journal-${this.runId}.merged.log`, path });
    await this.inTurn.map(finished, (Key) =>
      bucket.send((s3) => s3.deleteObject({ Bucket: bucket.name, Key })),
    );
  }

  private async write(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const lines = this.waiting;
    if (lines.size === 0) return;
    this.waiting = new Map();
    const { bucket } = this;
    const Key = `${this.prefix}journal-${this.runId}-${this.count++}.log`;
    const Body = HEADER + [...lines.values()].join("");
    this.known.set(Key, Promise.resolve(true));
    try {
      await bucket.send((s3) => s3.putObject({ Bucket: bucket.name, Key, Body }));
    } catch (error) {
      this.waiting = new Map([...lines, ...this.waiting]);
      throw refusal(error, `the journal in s3://${bucket.name}/${this.prefix}`);
    }
  }

  private async read(object: BucketObject, take: Take): Promise<boolean> {
    let rest: Buffer = Buffer.alloc(0);
    try {
      for await (const piece of this.bucket.read(object)) {
        rest = Buffer.concat([rest, piece]);
        rest = rest.subarray(readLines(rest, take));
      }
      return true;
    } catch (error) {
      // What has not been read must not be merged away.
      this.known.delete(object.key);
      if (statusOf(error) === 404) return false;
      throw error;
    }
  }
}
