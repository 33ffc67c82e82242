/**
 * Child processes for the jobs that a thread must not take: those that may run long or need much
 * memory, and those that have failed once. Unlike a thread in native code, a process can be killed.
 */
import { type ChildProcess, fork } from "node:child_process";
import { timedOut } from "../basics/errors.ts";
import type { Attempt, HandedBack, Job, Outcome, Task } from "../image/job.ts";
import { Budget } from "./budget.ts";

const ENTRY = new URL("../../workers/isolated.js", import.meta.url);

/** A child that is busy in WebAssembly would not notice its parent's end until it had finished. */
const running = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

export class Processes {
  private readonly idle: ChildProcess[] = [];
  private readonly budget: Budget;
  /** Every job takes at least this, which also bounds the number of processes. */
  private readonly share: number;

  constructor(processes: number, memory: number) {
    this.budget = new Budget(memory);
    this.share = memory / processes;
  }

  async run(job: Job, handedBack: HandedBack, signal: AbortSignal): Promise<Outcome> {
    const memory = Math.max(handedBack.reason === "large" ? handedBack.memory : 0, this.share);
    const attempt = await this.budget.spend(memory, async (): Promise<Attempt> => {
      if (signal.aborted) return { kind: "cancelled" };
      return this.attempt({ job, memory, isolated: true });
    });
    return attempt.kind === "handed back" ? this.run(job, attempt, signal) : attempt;
  }

  async close(): Promise<void> {
    await Promise.all(this.idle.splice(0).map(kill));
  }

  private async attempt(task: Task): Promise<Attempt> {
    let child = this.idle.pop();
    let timer: NodeJS.Timeout | undefined;
    try {
      if (!child?.connected) {
        // Detached, so that Ctrl-C reaches only the parent; silent, as decoders print to stdout.
        child = fork(ENTRY, {
          stdio: "ignore",
          execArgv: [],
          detached: process.platform !== "win32",
        });
        await nextMessage(child);
      }
      running.add(child);
      const deadline = new Promise<undefined>((resolve) => {
        timer = setTimeout(resolve, task.job.timeout * 1000, undefined);
      });
      child.send(task);
      const attempt = await Promise.race([nextMessage(child) as Promise<Attempt>, deadline]);
      // A process keeps the memory that a huge picture took.
      if (attempt && task.memory <= this.share) this.idle.push(child);
      else await kill(child);
      return attempt ?? { kind: "failed", error: timedOut(task.job.timeout) };
    } catch (cause) {
      const message = `the process that was rendering it died (${cause})`;
      return { kind: "failed", error: { code: "CRASHED", message } };
    } finally {
      clearTimeout(timer);
      if (child) running.delete(child);
    }
  }
}

function nextMessage(child: ChildProcess): Promise<unknown> {
  return new Promise((resolve, reject) => {
    child.removeAllListeners("exit").removeAllListeners("error");
    child.once("message", resolve).on("error", reject);
    child.once("exit", (code, signal) => reject(signal ?? `exit code ${code}`));
  });
}

function kill(child: ChildProcess): Promise<unknown> {
  return new Promise((resolve) => {
    child.once("exit", resolve);
    if (!child.kill("SIGKILL")) resolve(undefined);
  });
}
