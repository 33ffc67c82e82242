import { localExecutor } from "../executors/route.ts";
import { callingThread } from "../executors/serial.ts";
import type { Measure } from "../store/guard.ts";

/** Only these failures show that a file is not a picture. A damaged one may still be an original. */
const NO_PICTURE = ["NOT_AN_IMAGE", "EMPTY"];

/** Reads a file's size and capture time through a job with no recipe, which reads only the header. */
export const measure: Measure = async (path) => {
  const executor = localExecutor(callingThread(1), 1);
  const limits = { maxPixels: Number.MAX_SAFE_INTEGER, timeout: 30 };
  const kinds = { video: true, pdf: true };
  const job = { path, scratch: "", recipes: [], placeholder: false, ...limits, ...kinds };
  const outcome = await executor.run(job, new AbortController().signal);
  await executor.close();
  if (outcome.kind === "rendered")
    return { width: outcome.width, height: outcome.height, taken: outcome.details?.taken };
  const isNone = outcome.kind === "failed" && NO_PICTURE.includes(outcome.error.code);
  return isNone ? { width: 0, height: 0 } : undefined;
};
