/**
 * Child processes for the jobs that a thread must not take: those that may run long or need much
 * memory, and those that have failed once. Unlike a thread in native code, a process can be killed.
 */
import { type ChildProcess, fork } from "node:child_process";
import { createRequire } from "node:module";
import { timedOut } from "../basics/errors.ts";
import { awakeTimeout } from "../basics/timer.ts";
import type { Attempt, HandedBack, Job, Outcome, Task } from "../image/job.ts";
import { Budget } from "./budget.ts";

export interface Reply {
  attempt: Attempt;
  /** What the process holds now, in bytes. */
  memory: number;
}

const ENTRY = createRequire(import.meta.url).resolve("#bundle/isolated.js");
const HAS_GROUPS = process.platform !== "win32";
/** What a process holds with its codecs loaded, before any picture. */
const OWN_MEMORY = 150e6;
/** A process keeps the memory that a huge picture took, so one above this is not used again. */
const MAX_IDLE_MEMORY = 400e6;
const MIN_START_SECONDS = 8;

export class Processes {
  private readonly idle: ChildProcess[] = [];
  private readonly budget: Budget;
  /** Every job takes at least this, which also bounds the number of processes. */
  private readonly share: number;

  constructor(processes: number, memory: number) {
    this.budget = new Budget(memory);
    this.share = Math.max(memory / processes, 2 * OWN_MEMORY);
  }

  async run(job: Job, handedBack: HandedBack, signal: AbortSignal): Promise<Outcome> {
    const memory = Math.max(
      handedBack.reason === "large" ? handedBack.memory : 0,
      this.share - OWN_MEMORY,
    );
    const attempt = await this.budget.spend(memory + OWN_MEMORY, async (): Promise<Attempt> => {
      if (signal.aborted) return { kind: "cancelled" };
      return this.attempt({ job, memory, isolated: true });
    });
    return attempt.kind === "handed back" ? this.run(job, attempt, signal) : attempt;
  }

  async close(): Promise<void> {
    await Promise.all(this.idle.splice(0).map(kill));
  }

  private async attempt(task: Task): Promise<Attempt> {
    const { timeout } = task.job;
    let child = this.idle.pop();
    let reply: Reply | undefined;
    try {
      if (!child?.connected) {
        // Detached, so that Ctrl-C reaches only the parent; silent, as decoders print to stdout.
        child = fork(ENTRY, {
          stdio: ["pipe", "ignore", "ignore", "ipc"],
          execArgv: [],
          detached: HAS_GROUPS,
        });
        if (!(await nextMessage(child, Math.max(timeout, MIN_START_SECONDS))))
          return {
            kind: "failed",
            error: { code: "TIMEOUT", message: "the process that was to render it did not start" },
          };
      }
      child.send(task);
      reply = (await nextMessage(child, timeout)) as Reply | undefined;
      return reply?.attempt ?? { kind: "failed", error: timedOut(timeout) };
    } catch (cause) {
      const message = `the process that was rendering it died (${cause})`;
      return { kind: "failed", error: { code: "CRASHED", message } };
    } finally {
      if (child && reply && reply.memory <= Math.min(this.share, MAX_IDLE_MEMORY))
        this.idle.push(child);
      else if (child) await kill(child);
    }
  }
}

/** Gives nothing if the time runs out first. */
function nextMessage(child: ChildProcess, seconds: number): Promise<unknown> {
  let cancel: () => void;
  return new Promise((resolve, reject) => {
    cancel = awakeTimeout(() => resolve(undefined), seconds * 1000);
    child.removeAllListeners("exit").removeAllListeners("error");
    child.once("message", resolve).on("error", reject);
    child.once("exit", (code, signal) => reject(signal ?? `exit code ${code}`));
  }).finally(() => cancel());
}

/** With its group, which holds any ffmpeg that it has started. */
function kill(child: ChildProcess): Promise<unknown> {
  return new Promise((resolve) => {
    child.once("exit", resolve);
    try {
      if (HAS_GROUPS && child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // They have all ended already.
    }
    if (!child.kill("SIGKILL")) resolve(undefined);
  });
}
