/**
 * One row of a shard. It decides whether the stored picture can be reused, and records the row's
 * outcome.
 */
import { join } from "node:path";
import { type ErrorCode, type Failure, isSkip } from "../../basics/errors.ts";
import type { Stamp } from "../../basics/stamp.ts";
import type { Recipe } from "../../plan/recipe.ts";
import type { FileResult } from "../../report/results.ts";
import type { Source } from "../../sources/source.ts";
import { unsuccessful } from "../results.ts";
import type { Ending, InHand, Slot, Work } from "../sink.ts";
import type { StoredRow } from "./holdings.ts";
import { keyOf, type RowOutcome, type ShardLine } from "./table.ts";
import type { Reuse } from "./trust.ts";

/**
 * A row that failed with one of these codes is tried again by the next run, because these errors
 * may have nothing to do with the source's content.
 */
const RETRYABLE_CODES: ErrorCode[] = [
  "TIMEOUT",
  "CRASHED",
  "UNREADABLE",
  "WRITE_FAILED",
  "JOB_REFUSED",
];
const NOT_YET_KNOWN = { width: 0, height: 0, bytes: 0, original_width: 0, original_height: 0 };

export interface Sample {
  outcome: RowOutcome;
  /**
   * The path of the picture's temporary file. If it is undefined, the picture is copied from the
   * tar that an earlier run wrote for this shard.
   */
  path?: string;
  /** Set only if the picture was rendered in this run. */
  rendered?: { decoder: string; ms: number };
  /**
   * Why the row failed or was skipped. A failed row may still keep its picture from an earlier run.
   */
  error?: Failure;
}

/**
 * The settings that all the rows of a shard share. A row calls `take` to tell the shard that it has
 * finished.
 */
export interface RowContext {
  recipe: Recipe;
  scratch: string;
  dryRun: boolean;
  select?: object;
  take(row: ShardRow, ending: Ending): Promise<FileResult[]>;
}

export class ShardRow implements Slot {
  held?: StoredRow;
  reuse?: Reuse;
  /** For a folder input: the text of the .txt file that is named after the picture. */
  caption?: string;
  sample?: Sample;
  /**
   * True if the row's result was reported before the shard finished, because its error stopped the
   * run.
   */
  isReported = false;

  constructor(
    private readonly context: RowContext,
    readonly source: Source,
    readonly row: number,
    private readonly readsCaption: boolean,
  ) {}

  async recall(): Promise<Ending | undefined> {
    const { held, reuse } = this;
    const twin = this.readsCaption ? this.source.companion?.("txt") : undefined;
    if (twin) {
      const stored = twin.isInSourceVersion && reuse?.isUnchanged ? held?.line.caption : undefined;
      const text = typeof stored === "string" ? stored : await twin.text();
      this.caption = text.replace(/\r\n?/g, "\n").trim();
    }
    const isPlanned = this.context.dryRun && !this.readsHeaderToPlan;
    if (!held || !reuse?.isCurrent) return isPlanned ? { kind: "planned" } : undefined;
    return reuse.isUnchanged && !reuse.needsSelecting ? this.asBefore(held) : undefined;
  }

  async stale({ stamp, readHeader }: InHand): Promise<Ending | Work> {
    const { held, reuse, context } = this;
    if (!held || !reuse?.isCurrent || held.line.sha256 !== stamp.sha256) {
      const header = this.readsHeaderToPlan ? await readHeader() : undefined;
      if (header && header.kind !== "rendered") return header;
      return { recipes: [context.recipe], placeholder: false };
    }
    // A dry run downloads nothing, so it cannot tell whether a remote photo is still selected.
    if (reuse.needsSelecting && context.dryRun && !this.readsHeaderToPlan)
      return { kind: "planned" };
    const header = reuse.needsSelecting ? await readHeader() : undefined;
    return header && header.kind !== "rendered" ? header : this.asBefore(held);
  }

  accept(ending: Ending): Promise<FileResult[]> {
    this.sample = this.sampleOf(ending);
    return this.context.take(this, ending);
  }

  result(isFresh: boolean, shard: string, extension: string): FileResult {
    const { outcome, rendered, error } = this.sample as Sample;
    if (error || outcome.status !== "done") return unsuccessful(this.source.id, error as Failure);
    const { width, height, bytes } = outcome;
    const member = `${keyOf(this.row)}.${extension}`;
    return {
      type: "file",
      source: this.source.id,
      status: isFresh ? "fresh" : "done",
      width: outcome.original_width,
      height: outcome.original_height,
      bytes: outcome.original_bytes ?? 0,
      outputs: [{ path: shard, member, format: this.context.recipe.format, width, height, bytes }],
      ms: rendered?.ms ?? 0,
    };
  }

  /**
   * Whether this is a dry run that must read the source's header. A dry run renders nothing, so the
   * header is its only way to tell whether a filter such as `--min-rating` leaves the photo out.
   */
  private get readsHeaderToPlan(): boolean {
    return Boolean(this.context.dryRun && this.context.select && this.source.location);
  }

  private asBefore({ line }: StoredRow): Ending {
    const { sha256, original_bytes: bytes = 0 } = line;
    const stamp: Stamp | undefined = sha256 ? { bytes, mtime: -1, sha256 } : undefined;
    if (line.status === "done") return { kind: "fresh", stamp };
    // The last run skipped this row as a duplicate of another row. If that other row is no longer
    // there, the pipeline will process this row a second time in this run. Forget the stored error
    // now, so that the second attempt renders the picture.
    if (line.error_code === "DUPLICATE") this.held = this.reuse = undefined;
    return { kind: "failed", error: { code: line.error_code, message: line.error_message }, stamp };
  }

  private sampleOf(ending: Ending): Sample | undefined {
    const { held } = this;
    const kept = { outcome: held?.line as ShardLine, path: held?.copy };
    const content = ending.stamp && {
      original_bytes: ending.stamp.bytes,
      sha256: ending.stamp.sha256,
    };
    if (ending.kind === "cancelled") return undefined;
    if (ending.kind === "fresh") return kept;
    if (ending.kind === "planned")
      return {
        outcome: { status: "done", ...NOT_YET_KNOWN, sha256: content?.sha256 ?? held?.line.sha256 },
      };
    if (ending.kind === "failed") {
      const { code, message, transient } = ending.error;
      const retry = transient || RETRYABLE_CODES.includes(code) || undefined;
      const error = { code, message, ...(retry && { transient: retry }) };
      if (this.reuse?.isUsable && !isSkip(error))
        return {
          ...kept,
          error: { ...error, message: `${message}; its shard keeps its earlier picture` },
        };
      const status = isSkip(error) ? "skipped" : "failed";
      return {
        outcome: { status, error_code: code, error_message: message, retry, ...content },
        error,
      };
    }
    const [{ temporary, width, height, bytes }] = ending.files;
    const original = { original_width: ending.width, original_height: ending.height, ...content };
    return {
      outcome: { status: "done", width, height, bytes, ...original },
      path: join(this.context.scratch, temporary),
      rendered: { decoder: ending.decoder, ms: Math.round(ending.ms) },
    };
  }
}
