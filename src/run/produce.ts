/**
 * Processes one source and returns its outcome (an `Ending`). Each source has a `Slot`, the object
 * that checks and stores its outputs. First, the slot is asked which outputs earlier runs made.
 * Then the source is fetched if it may have changed, and the stale outputs are rendered.
 */
import { ThumbsError, toFailure, unreadable } from "../basics/errors.ts";
import { sha256OfFile } from "../basics/sha256.ts";
import { contentReader, type Stamp } from "../basics/stamp.ts";
import type { Outcome } from "../image/job.ts";
import type { Ending, Slot, Work } from "../sinks/sink.ts";
import type { Acquired } from "../sources/source.ts";
import type { Renderer } from "./renderer.ts";

export interface Producer {
  renderer: Renderer;
  scratch: string;
  signal: AbortSignal;
  dryRun: boolean;
  needsDigest: boolean;
  /** How many more times to download a source whose download turns out to be incomplete. */
  retries: number;
  /**
   * With `--dedupe`: returns a "skipped" outcome if a source has the same bytes as an earlier
   * source.
   */
  dedupe?: { duplicateOf(stamp: Stamp): Ending | undefined };
}

/**
 * Returns the outcome for the slot's source. It never rejects, because an error is returned as a
 * "failed" outcome.
 */
export async function produce(slot: Slot, producer: Producer, attempt = 0): Promise<Ending> {
  const { source } = slot;
  const { renderer, scratch, signal, dryRun, needsDigest, dedupe } = producer;
  if (signal.aborted) return { kind: "cancelled" };
  if (source.problem) return { kind: "failed", error: source.problem };
  let file: Acquired | undefined;
  try {
    const sidecar = source.companion?.("xmp");
    const recalled = await slot.recall(sidecar?.version);
    if (recalled && !recalled.ifUnchanged) return recalled;
    const known = needsDigest && !recalled?.stamp?.sha256 ? undefined : recalled?.stamp;
    const acquired = await source.acquire(known, scratch);
    if (acquired === "unchanged") return recalled as Ending;

    file = acquired;
    const { path, hashOf = contentReader(path) } = file;
    // A dry run downloads nothing, so it has no bytes to hash.
    const isHashed = needsDigest && !(dryRun && file.stamp.bytes === 0);
    const stamp = isHashed
      ? { ...file.stamp, sha256: await sha256OfFile(path, file.stamp.bytes) }
      : file.stamp;
    const render = async (work: Work): Promise<Outcome> =>
      renderer.render(source, acquired, { ...work, sidecar: await sidecar?.text() });
    const readHeader = (): Promise<Outcome> => render({ recipes: [], placeholder: false });
    const next =
      dedupe?.duplicateOf(stamp) ?? (await slot.stale({ path, stamp, hashOf, readHeader }));
    if (next.kind) return { ...next, stamp };
    if (dryRun) return { kind: "planned", stamp };

    const outcome = await render(next);
    const isDamaged = outcome.kind === "failed" && /^(TRUNCATED|CORRUPT)$/.test(outcome.error.code);
    if (!isDamaged || !file.mayBeCut) return { ...outcome, stamp };
    if (attempt < producer.retries) return await produce(slot, producer, attempt + 1);
    return { kind: "failed", error: { ...outcome.error, transient: true }, stamp };
  } catch (error) {
    if (signal.aborted && !(error instanceof ThumbsError)) return { kind: "cancelled" };
    return { kind: "failed", error: toFailure(unreadable(error), "UNREADABLE") };
  } finally {
    file?.release();
  }
}
