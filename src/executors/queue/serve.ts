/** `thumbs worker`: takes jobs from the queue, and runs them on this machine's pool. */
import { realpathSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ThumbsError, toFailure } from "../../basics/errors.ts";
import { rendererVersion } from "../../basics/version.ts";
import type { Outcome } from "../../image/job.ts";
import { badOption } from "../../options/settings.ts";
import type { QueueOptions } from "../executor.ts";
import { usableCores } from "../machine.ts";
import { workerPool } from "../pool.ts";
import { localExecutor } from "../route.ts";
import { atStart, connect } from "./connect.ts";
import { acceptJob } from "./message.ts";
import { Refusals } from "./refusals.ts";
import { HEARTBEAT_MS, Roster } from "./roster.ts";

/**
 * How long a worker's lock on a job lasts. A live worker keeps renewing its locks, so a killed
 * worker's jobs go to another worker after about this long.
 */
const LOCK_MS = 6000;
const STALL_CHECK_MS = 2000;
/**
 * The most times that a job is run again because its worker died. If one more worker dies while
 * running the job, the job fails.
 */
const MAX_STALLS = 5;
const PROBE_SECONDS = 30;

function rootOf(flag: string, path: string | undefined): string {
  if (path && statSync(path, { throwIfNoEntry: false })?.isDirectory())
    return realpathSync.native(path);
  throw badOption(`${flag}: expected a folder that exists, got ${path ?? "nothing"}`);
}

/** Takes jobs until the signal aborts, and then finishes those that it has started. */
export async function serveQueue(
  options: QueueOptions & { jobs?: number },
  signal: AbortSignal,
  notify: (message: string) => void,
  onOutcome: (path: string, outcome: Outcome) => void,
): Promise<void> {
  if (!options.queue) throw badOption("--queue: expected a Redis URL, got nothing");
  const roots = {
    input: rootOf("--input-root", options.inputRoot),
    output: rootOf("--output-root", options.outputRoot),
  };
  const connection = await connect(options.queue, options.queueName, notify);
  const { bullmq, redis, address } = connection;
  const roster = new Roster(connection, options.queueName);
  const refusals = new Refusals(address, notify);
  await atStart(connection, () => roster.probe());
  const jobs = options.jobs ?? usableCores();
  const executor = localExecutor(workerPool(jobs), jobs);
  const renderer = rendererVersion();
  const never = new AbortController().signal;

  // Run an empty job to find out whether sharp can be loaded. If it cannot, this worker must not
  // take jobs, since its first `BAD_INSTALL` error would stop the whole run that submitted them.
  const empty = { path: "", bytes: new Uint8Array(), scratch: "", recipes: [], placeholder: false };
  const probe = await executor.run({ ...empty, maxPixels: 1, timeout: PROBE_SECONDS }, never);
  if (probe.kind === "failed" && probe.error.code === "BAD_INSTALL") {
    redis.disconnect();
    await executor.close();
    throw new ThumbsError(probe.error.code, probe.error.message);
  }

  const attempt = async (data: unknown): Promise<Outcome> => {
    try {
      return await executor.run(acceptJob(data, roots, renderer), never);
    } catch (error) {
      return { kind: "failed", error: toFailure(error, "JOB_REFUSED") };
    }
  };
  const process = async ({ name, data }: { name: string; data: unknown }): Promise<Outcome> => {
    const outcome = await attempt(data);
    onOutcome(name, outcome);
    return outcome;
  };
  const worker = new bullmq.Worker(options.queueName, process, {
    ...connection.options,
    concurrency: executor.capacity,
    lockDuration: LOCK_MS,
    stalledInterval: STALL_CHECK_MS,
    maxStalledCount: MAX_STALLS,
    runRetryDelay: STALL_CHECK_MS,
  });
  // BullMQ would retry a refused command at once and for ever, so the worker pauses for a while.
  worker.on("error", (error) => refusals.note(error) && worker.pause(true));
  worker.on("completed", () => refusals.clear());
  await atStart(connection, () => worker.waitUntilReady()).catch(async (error) => {
    await Promise.all([worker.close(true), executor.close()]);
    throw error;
  });
  notify(
    `serving queue "${options.queueName}" at ${address} with ${jobs} ${jobs === 1 ? "worker" : "workers"}`,
  );

  while (!signal.aborted) {
    if (refusals.restMs === 0 && worker.isPaused()) void worker.resume();
    if (redis.status === "ready" && refusals.restMs === 0)
      roster.signIn(worker.id).catch(refusals.note);
    await sleep(HEARTBEAT_MS, undefined, { signal }).catch(() => {});
  }
  roster.signOut(worker.id).catch(() => {});
  await worker.close(redis.status !== "ready");
  redis.disconnect();
  await executor.close();
}
