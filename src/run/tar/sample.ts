/** One row of a shard: take what the earlier shard holds for it, or fetch and render it. */
import {
  type ErrorCode,
  type Failure,
  isSkip,
  ThumbsError,
  toFailure,
  unreadable,
} from "../../basics/errors.ts";
import type { Recipe } from "../../plan/recipe.ts";
import type { Acquired, Source } from "../../sources/source.ts";
import { sha256OfFile } from "../../store/sha256.ts";
import { keyOf, type Line, type RowOutcome } from "../../store/tar/table.ts";
import { jobFor, sidecarOf } from "../jobs.ts";
import type { Context } from "../process.ts";
import type { Digests } from "./digests.ts";

export interface SampleContext extends Omit<Context, "rendersAll"> {
  recipe: Recipe;
  /** With `dedupe`: the samples of the shards before those in hand. */
  digests?: Digests;
}

export interface Sample {
  outcome: RowOutcome;
  /** A picture made in this pass. Without it, `outcome` may be a line of the earlier table. */
  rendered?: { temporary: string; decoder: string; ms: number };
}

/** These say nothing of the source, so a rerun tries again. */
const PASSING: ErrorCode[] = ["TIMEOUT", "CRASHED", "UNREADABLE", "WRITE_FAILED", "JOB_REFUSED"];
const NOT_YET_KNOWN = { width: 0, height: 0, bytes: 0, original_width: 0, original_height: 0 };

type Content = Pick<RowOutcome, "sha256" | "original_bytes">;

function leftOut(error: Failure, { sha256, original_bytes }: Content = {}): Sample {
  const { code, message, transient } = error;
  const status = isSkip(error) ? "skipped" : "failed";
  const retry = transient || PASSING.includes(code) || undefined;
  return {
    outcome: { status, error_code: code, error_message: message, retry, sha256, original_bytes },
  };
}

export function failureOf(sample: Sample | undefined): Failure | undefined {
  if (!sample || sample.outcome.status === "done") return undefined;
  const { error_code: code, error_message: message, retry } = sample.outcome;
  return { code, message, ...(retry && { transient: retry }) };
}

export const duplicateOf = (row: number, content: Content): Sample =>
  leftOut({ code: "DUPLICATE", message: `it has the bytes of sample ${keyOf(row)}` }, content);

export const isDuplicate = (outcome: RowOutcome): boolean =>
  outcome.status === "skipped" && outcome.error_code === "DUPLICATE";

/** `earlier` stands if the source is known to be unchanged, or has its bytes. Undefined if cancelled. */
export async function makeSample(
  source: Source,
  earlier: { line?: Line; isUnchanged: boolean } | undefined,
  context: SampleContext,
): Promise<Sample | undefined> {
  const { settings, store, signal } = context;
  if (signal.aborted) return undefined;
  if (source.problem) return leftOut(source.problem);
  if (earlier?.line && earlier.isUnchanged) return { outcome: earlier.line };
  if (settings.dryRun && !earlier?.line) return { outcome: { status: "done", ...NOT_YET_KNOWN } };
  let file: Acquired | undefined;
  try {
    file = (await source.acquire(undefined, store.scratchPath)) as Acquired;
    const { bytes } = file.stamp;
    const content = { sha256: await sha256OfFile(file.path, bytes), original_bytes: bytes };
    if (earlier?.line?.sha256 === content.sha256) return { outcome: earlier.line };
    if (settings.dryRun) return { outcome: { status: "done", ...NOT_YET_KNOWN } };
    const first = context.digests?.rowOf(content.sha256);
    if (first !== undefined) return duplicateOf(first, content);

    const job = { path: file.path, scratch: store.scratchPath, recipes: [context.recipe] };
    const made = await context.renderer.render(
      source,
      file,
      jobFor(settings, { ...job, sidecar: sidecarOf(source) }),
    );
    if (made.kind === "cancelled") return undefined;
    if (made.kind === "failed") return leftOut(made.error, content);
    const [{ temporary, width, height, bytes: bytesOut }] = made.files;
    const original = { original_width: made.width, original_height: made.height, ...content };
    return {
      outcome: { status: "done", width, height, bytes: bytesOut, ...original },
      rendered: { temporary, decoder: made.decoder, ms: Math.round(made.ms) },
    };
  } catch (error) {
    if (signal.aborted && !(error instanceof ThumbsError)) return undefined;
    return leftOut(toFailure(unreadable(error), "UNREADABLE"));
  } finally {
    file?.release();
  }
}
