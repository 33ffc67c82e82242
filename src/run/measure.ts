import { localExecutor } from "../executors/route.ts";
import { callingThread } from "../executors/serial.ts";
import type { Measure } from "../store/guard.ts";

/**
 * The error codes that prove that a file is not a picture. After any other error, the file may be a
 * damaged picture, and so may still be someone's original.
 */
const NO_PICTURE = ["NOT_AN_IMAGE", "EMPTY"];

/**
 * Returns a picture's dimensions and capture time. It runs a job that asks for no outputs, so only
 * the file's header is read. Returns a size of 0×0 if the file is not a picture, and undefined if
 * it could not be read.
 */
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
