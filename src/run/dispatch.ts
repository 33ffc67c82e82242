import pLimit from "p-limit";
import type { Executor, Job, Outcome } from "../model/types.ts";

const CANCELLED: Outcome = { kind: "cancelled" };

/** Lets a job through when the executor has room, and then when the rate allows. */
export async function dispatcher(
  executor: Executor,
  rate: number | undefined,
  signal: AbortSignal,
): Promise<(job: Job) => Promise<Outcome>> {
  const slots = pLimit(executor.capacity);
  const throttle = rate ? new (await import("../model/rate.ts")).Throttle(rate) : undefined;
  return (job) => {
    slots.concurrency = executor.capacity;
    return slots(async () => {
      // A download has had its turn already, as a request.
      if (job.root === "input") await throttle?.take(signal);
      return signal.aborted ? CANCELLED : executor.run(job, signal);
    });
  };
}
