import { localExecutor } from "../executors/route.ts";
import { callingThread } from "../executors/serial.ts";
import type { Measure } from "../store/guard.ts";

const NO_PICTURE = ["NOT_AN_IMAGE", "EMPTY", "CORRUPT", "TRUNCATED"];

/** A job with no recipe reads a picture's header, and writes nothing. */
export const measure: Measure = async (path) => {
  const executor = localExecutor(callingThread(1), 1);
  const limits = { maxPixels: Number.MAX_SAFE_INTEGER, timeout: 30 };
  const job = { path, scratch: "", recipes: [], placeholder: false, ...limits };
  const outcome = await executor.run(job, new AbortController().signal);
  await executor.close();
  if (outcome.kind === "rendered") return outcome.width * outcome.height;
  const isNone = outcome.kind === "failed" && NO_PICTURE.includes(outcome.error.code);
  return isNone ? 0 : Number.POSITIVE_INFINITY;
};
