/** One source's way to a picture: recall → acquire → drop the fresh → render. */
import { ThumbsError, toFailure, unreadable } from "../basics/errors.ts";
import { sha256OfFile } from "../basics/sha256.ts";
import { contentReader, type Stamp } from "../basics/stamp.ts";
import type { Ending, Slot } from "../sinks/sink.ts";
import type { Acquired } from "../sources/source.ts";
import type { Renderer } from "./renderer.ts";

export interface Producer {
  renderer: Renderer;
  scratch: string;
  signal: AbortSignal;
  dryRun: boolean;
  needsDigest: boolean;
  /** Further tries for a download that proves to be cut. */
  retries: number;
  /** Tells a copy of an earlier source, which then need not be rendered. */
  dedupe?: { duplicateOf(stamp: Stamp): Ending | undefined };
}

/** Never rejects. */
export async function produce(slot: Slot, producer: Producer, attempt = 0): Promise<Ending> {
  const { source } = slot;
  const { renderer, scratch, signal, dryRun, needsDigest, dedupe } = producer;
  if (signal.aborted) return { kind: "cancelled" };
  if (source.problem) return { kind: "failed", error: source.problem };
  let file: Acquired | undefined;
  try {
    const sidecar = source.companion?.("xmp");
    const recalled = await slot.recall(sidecar?.version);
    if (recalled && "kind" in recalled) return recalled;
    const known = needsDigest && !recalled?.sha256 ? undefined : recalled;
    const acquired = await source.acquire(known, scratch);
    if (acquired === "unchanged") return { kind: "fresh", stamp: known };

    file = acquired;
    const { path } = file;
    // A dry run downloads nothing.
    const isHashed = needsDigest && !(dryRun && file.stamp.bytes === 0);
    const stamp = isHashed
      ? { ...file.stamp, sha256: await sha256OfFile(path, file.stamp.bytes) }
      : file.stamp;
    const work =
      dedupe?.duplicateOf(stamp) ??
      (await slot.stale({ path, stamp, hashOf: file.hashOf ?? contentReader(path) }));
    if ("kind" in work) return { ...work, stamp };
    if (dryRun) return { kind: "planned", stamp };

    const outcome = await renderer.render(source, file, {
      ...work,
      sidecar: await sidecar?.text(),
    });
    if (
      !(
        file.mayBeCut &&
        outcome.kind === "failed" &&
        /^(TRUNCATED|CORRUPT)$/.test(outcome.error.code)
      )
    )
      return { ...outcome, stamp };
    if (attempt < producer.retries) return await produce(slot, producer, attempt + 1);
    return { kind: "failed", error: { ...outcome.error, transient: true }, stamp };
  } catch (error) {
    if (signal.aborted && !(error instanceof ThumbsError)) return { kind: "cancelled" };
    return { kind: "failed", error: toFailure(unreadable(error), "UNREADABLE") };
  } finally {
    file?.release();
  }
}
