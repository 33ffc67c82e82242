import { localExecutor } from "../executors/route.ts";
import { callingThread } from "../executors/serial.ts";
import type { Measure } from "../store/guard.ts";

/** A file that is damaged, or that thumbs cannot open, may still be someone's original. */
const NO_PICTURE = ["NOT_AN_IMAGE", "EMPTY"];

/** A job with no recipe reads a picture's header, and writes nothing. */
export const measure: Measure = async (path) => {
  const executor = localExecutor(callingThread(1), 1);
  const limits = { maxPixels: Number.MAX_SAFE_INTEGER, timeout: 30 };
  const kinds = { video: true, pdf: true };
  const job = { path, scratch: "", recipes: [], placeholder: false, ...limits, ...kinds };
  const outcome = await executor.run(job, new AbortController().signal);
  await executor.close();
  if (outcome.kind === "rendered") return outcome.width * outcome.height;
  const isNone = outcome.kind === "failed" && NO_PICTURE.includes(outcome.error.code);
  return isNone ? 0 : Number.POSITIVE_INFINITY;
};
