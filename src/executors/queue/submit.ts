/** The submitting side: an executor whose jobs are done by whatever workers serve the queue. */
import { randomUUID } from "node:crypto";
import { relative } from "node:path";
import type { Failure } from "../../basics/errors.ts";
import { isWithin, realPathOf, toPosix } from "../../basics/paths.ts";
import { rendererVersion } from "../../basics/version.ts";
import type { Job, Outcome } from "../../image/job.ts";
import { badOption, type Settings } from "../../options/settings.ts";
import type { Executor } from "../executor.ts";
import { connect } from "./connect.ts";
import type { Message, Roots } from "./message.ts";

/** Enough that no worker waits for the submitter, on machines of up to 64 cores. */
const JOBS_PER_WORKER = 256;
const CHECK_MS = 1000;
const REMIND_MS = 30_000;
const GIVE_UP_MS = 120_000;

interface Pending {
  message: Message;
  signal: AbortSignal;
  settle(outcome: Outcome): void;
  /** It was not in Redis at the last check, though its result may still have been on the way. */
  wasMissing?: boolean;
}

export async function queueExecutor(
  settings: Settings,
  roots: Roots,
  notify: (message: string) => void,
): Promise<Executor> {
  /** The folders that the workers' roots stand for. */
  const shared = {
    input: realPathOf(settings.inputRoot ?? roots.input),
    output: realPathOf(settings.outputRoot ?? roots.output),
  };
  for (const root of ["input", "output"] as const) {
    if (!isWithin(shared[root], roots[root]))
      throw badOption(
        `--${root}-root: expected a folder that holds the ${root}, got ${shared[root]}`,
      );
  }
  const rebase = (root: keyof Roots, path: string): string => toPosix(relative(shared[root], path));
  const { queueName } = settings;
  const { bullmq, redis, address } = await connect(settings.queue as string, queueName, notify);
  // Anything that goes astray, for whatever reason, is found and sent again by `check`.
  const ignore = (): void => {};
  const [redisSeconds] = await redis.time();
  const queue = new bullmq.Queue(queueName, { connection: redis }).on("error", ignore);
  const events = new bullmq.QueueEvents(queueName, {
    connection: redis,
    lastEventId: `${redisSeconds}000`,
  });
  events.on("error", ignore);

  const pending = new Map<string, Pending>();
  const renderer = rendererVersion();
  const prefix = randomUUID();
  let [sent, workers, isChecking] = [0, 0, false];
  let lastContact = Date.now();
  let lastReminder = Number.NEGATIVE_INFINITY;

  function settle(id: string, outcome: Outcome): void {
    pending.get(id)?.settle(outcome);
    pending.delete(id);
  }
  const fail = (id: string, error: Failure): void => settle(id, { kind: "failed", error });
  events.on("completed", ({ jobId, returnvalue }) =>
    settle(jobId, returnvalue as unknown as Outcome),
  );
  events.on("failed", ({ jobId, failedReason }) =>
    fail(jobId, { code: "CRASHED", message: `its workers died: ${failedReason}` }),
  );

  function send(jobId: string, message: Message): void {
    queue
      .add(message.job.path, message, { jobId, removeOnComplete: true, removeOnFail: true })
      .catch(ignore);
  }

  /** Redis refuses to remove a job that a worker holds, and that one is left to finish. */
  async function withdraw(): Promise<void> {
    const unwanted = [...pending].filter(([, { signal }]) => signal.aborted);
    const remove = async ([id]: [string, Pending]): Promise<void> => {
      if (redis.status !== "ready" || (await queue.remove(id)) === 1)
        settle(id, { kind: "cancelled" });
    };
    await Promise.all(unwanted.reverse().map(remove)).catch(ignore);
  }

  async function resendLost(): Promise<void> {
    const waiting = [...pending];
    const answers = await Promise.all(waiting.map(([id]) => redis.exists(queue.toKey(id))));
    for (const [index, [id, job]] of waiting.entries()) {
      const isMissing = answers[index] === 0 && pending.has(id);
      if (isMissing && job.wasMissing) send(id, job.message);
      job.wasMissing = isMissing && !job.wasMissing;
    }
    workers = await queue.getWorkersCount();
    if (workers === 0 && pending.size > 0 && Date.now() - lastReminder > REMIND_MS) {
      lastReminder = Date.now();
      notify(
        `no worker is serving queue "${queueName}" at ${address}; waiting for one (thumbs worker --queue …)`,
      );
    }
    lastContact = Date.now();
  }

  async function check(): Promise<void> {
    void withdraw();
    if (Date.now() - lastContact > GIVE_UP_MS) {
      const message = `Redis at ${address} has not answered for ${GIVE_UP_MS / 1000} s`;
      for (const id of pending.keys()) fail(id, { code: "QUEUE_UNAVAILABLE", message });
    }
    if (isChecking) return;
    isChecking = true;
    await resendLost().catch(ignore);
    isChecking = false;
  }
  const checks = setInterval(check, CHECK_MS);

  return {
    get capacity(): number {
      return JOBS_PER_WORKER * Math.max(1, workers);
    },
    run: (job: Job, signal) =>
      new Promise((resolve) => {
        const id = `${prefix}-${sent++}`;
        const root = isWithin(job.scratch, job.path) ? "output" : "input";
        const message: Message = {
          job: {
            ...job,
            root,
            path: rebase(root, job.path),
            scratch: rebase("output", job.scratch),
          },
          renderer,
        };
        pending.set(id, { message, signal, settle: resolve });
        // Adding the same listener again has no effect.
        signal.addEventListener("abort", withdraw);
        send(id, message);
      }),
    async close(): Promise<void> {
      clearInterval(checks);
      await Promise.allSettled([events.close(), queue.close()]);
      redis.disconnect();
    },
  };
}
