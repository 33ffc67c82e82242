/** An executor that puts its jobs on a Redis queue, for `thumbs worker` processes to render. */
import { randomUUID } from "node:crypto";
import type { Failure } from "../../basics/errors.ts";
import { isWithin, realPathOf } from "../../basics/paths.ts";
import { rendererVersion } from "../../basics/version.ts";
import type { Job, Outcome } from "../../image/job.ts";
import { badOption } from "../../options/settings.ts";
import type { Executor, QueueOptions } from "../executor.ts";
import { atStart, connect } from "./connect.ts";
import { acceptOutcome, type Message, type Roots, toMessage } from "./message.ts";
import { Refusals } from "./refusals.ts";
import { Roster } from "./roster.ts";

/**
 * The number of jobs to keep queued for each worker process. It is enough to keep a worker with 64
 * cores busy.
 */
const JOBS_PER_WORKER = 256;
/** Jobs that are submitted within this time go to Redis in one write. */
const GATHER_MS = 10;
const CHECK_MS = 1000;
const REMIND_MS = 30_000;
const PATIENCE_SECONDS = 120;

interface Pending {
  message: Message;
  signal: AbortSignal;
  settle(outcome: Outcome): void;
  /**
   * True if the job was not in Redis at the last check. A missing job may just have finished, with
   * its result still on the way. So it is sent again only if the next check also finds it missing.
   */
  wasMissing?: boolean;
}

export async function queueExecutor(
  { queue: url, queueName, inputRoot, outputRoot }: QueueOptions,
  roots: Roots,
  notify: (message: string) => void,
  patienceSeconds = PATIENCE_SECONDS,
): Promise<Executor> {
  /** This machine's paths for the folders that the workers see as their roots. */
  const shared = {
    input: realPathOf(inputRoot ?? roots.input),
    output: realPathOf(outputRoot ?? roots.output),
  };
  for (const root of ["input", "output"] as const) {
    if (!isWithin(shared[root], roots[root]))
      throw badOption(
        `--${root}-root: expected a folder that holds the ${root}, got ${shared[root]}`,
      );
  }
  const connection = await connect(url as string, queueName, notify);
  const { bullmq, redis, options, address } = connection;
  const roster = new Roster(connection, queueName);
  const refusals = new Refusals(address, notify);
  const { note } = refusals;
  const queue = new bullmq.Queue(queueName, options).on("error", note);
  const [startedAt] = await atStart(connection, () =>
    Promise.all([roster.now(), roster.probe(), queue.waitUntilReady()]),
  );
  const events = new bullmq.QueueEvents(queueName, {
    ...options,
    lastEventId: `${startedAt}000`,
    autorun: false,
  }).on("error", note);

  const pending = new Map<string, Pending>();
  const unsent: string[] = [];
  const renderer = rendererVersion();
  const prefix = randomUUID();
  let [sent, workers, isChecking, isListening, hasNews] = [0, 0, false, false, false];
  /**
   * The number of periodic checks since Redis last worked, which decides when to give up on it.
   * Counting checks instead of seconds leaves out any time for which this process was suspended.
   */
  let badChecks = 0;
  let lastReminder = Number.NEGATIVE_INFINITY;

  function settle(id: string, outcome: Outcome): void {
    pending.get(id)?.settle(outcome);
    pending.delete(id);
  }
  const fail = (id: string, error: Failure): void => settle(id, { kind: "failed", error });
  function recover(): void {
    badChecks = 0;
    refusals.clear();
  }
  events.on("completed", ({ jobId, returnvalue }) => {
    if (!pending.has(jobId)) return;
    hasNews = true;
    recover();
    settle(jobId, acceptOutcome(returnvalue));
  });
  // A "failed" event fails the job only if the job stalled, which means that its workers kept
  // dying. BullMQ also sends this event when Redis refuses to store a job's result. That case is
  // recorded in `refusals`, and a later check finds the job missing and sends it again.
  events.on("failed", ({ jobId, failedReason }) => {
    if (failedReason.includes("stalled"))
      fail(jobId, { code: "CRASHED", message: `its workers died: ${failedReason}` });
    else if (pending.has(jobId)) note(`ReplyError: ${failedReason}`);
  });

  /**
   * Starts listening for results, unless already listening. The periodic check calls this again,
   * because BullMQ stops listening when Redis refuses a command.
   */
  async function listen(): Promise<void> {
    if (isListening) return;
    isListening = true;
    await events.run().catch(note);
    isListening = false;
  }
  void listen();

  function send(jobId: string): void {
    if (unsent.push(jobId) === 1) setTimeout(flush, GATHER_MS);
  }

  function flush(): void {
    const jobs = unsent.splice(0).flatMap((jobId) => {
      const job = pending.get(jobId);
      if (!job || job.signal.aborted) return [];
      const opts = { jobId, removeOnComplete: true, removeOnFail: true };
      return { name: job.message.job.path, data: job.message, opts };
    });
    if (jobs.length > 0 && refusals.restMs === 0) queue.addBulk(jobs).catch(note);
  }

  /**
   * Removes cancelled jobs from the queue. One that a worker has started cannot be removed, and is
   * left to finish.
   */
  async function withdraw(): Promise<void> {
    const unwanted = [...pending].filter(([, { signal }]) => signal.aborted);
    const remove = async ([id]: [string, Pending]): Promise<void> => {
      if (redis.status !== "ready" || (await queue.remove(id).catch(() => 1)) === 1)
        settle(id, { kind: "cancelled" });
    };
    await Promise.all(unwanted.reverse().map(remove));
  }

  async function resendLost(): Promise<void> {
    // This small write throws if Redis is full, so that the jobs are not sent to it in vain.
    await roster.probe();
    void listen();
    const waiting = [...pending];
    const answers = await Promise.all(waiting.map(([id]) => redis.exists(queue.toKey(id))));
    for (const [index, [id, job]] of waiting.entries()) {
      const isMissing = answers[index] === 0 && pending.has(id);
      if (isMissing && job.wasMissing) send(id);
      job.wasMissing = isMissing && !job.wasMissing;
    }
  }

  async function countWorkers(): Promise<void> {
    workers = await roster.count();
    if (workers === 0 && pending.size > 0 && Date.now() - lastReminder > REMIND_MS) {
      lastReminder = Date.now();
      notify(
        `no worker is serving queue "${queueName}" at ${address}; waiting for one (thumbs worker --queue …)`,
      );
    }
  }

  async function check(): Promise<void> {
    void withdraw();
    if (++badChecks * CHECK_MS > patienceSeconds * 1000) {
      const fault = refusals.reason ? "has refused commands" : "has not answered";
      const message = `Redis at ${address} ${fault} for ${patienceSeconds} s${refusals.reason ? `: ${refusals.reason}` : ""}`;
      for (const id of pending.keys()) fail(id, { code: "QUEUE_UNAVAILABLE", message });
    }
    if (isChecking || refusals.restMs > 0) return;
    isChecking = true;
    try {
      // Looking for lost jobs takes a request for each, so it is put off while results are
      // arriving.
      if (!hasNews) await resendLost();
      hasNews = false;
      await countWorkers();
      if (refusals.isOver) recover();
    } catch (error) {
      note(error);
    }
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
        const message = toMessage(job, shared, renderer);
        pending.set(id, { message, signal, settle: resolve });
        // Many jobs share one signal, but `withdraw` is registered only once, since adding the same
        // listener again has no effect.
        signal.addEventListener("abort", withdraw);
        send(id);
      }),
    async close(): Promise<void> {
      clearInterval(checks);
      // This is not awaited, because with ioredis 5 it never settles if Redis has just gone away.
      void Promise.allSettled([events.close(), queue.close()]);
      redis.disconnect();
    },
  };
}
