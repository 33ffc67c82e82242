/**
 * Runs jobs in child processes: those that may take very long or need much memory, and those that
 * have failed once on a thread. A process can be killed, while a thread in native code cannot.
 */
import { reasonOf, timedOut } from "../basics/errors.ts";
import type { Attempt, HandedBack, Outcome, Task } from "../image/job.ts";
import { MemoryBudget } from "./budget.ts";
import { Child } from "./child.ts";

/** The bytes that a child uses with its codecs loaded, before it has read any picture. */
const OWN_MEMORY = 150e6;
/**
 * A child that still holds more than this many bytes after a job is killed instead of reused,
 * because a process does not give back the memory of a huge picture.
 */
const MAX_IDLE_MEMORY = 400e6;
const MIN_START_SECONDS = 8;
const IDLE_MS = 30_000;

export class Processes {
  /** The children that wait for a job, each with the timer that will kill it if none comes. */
  private readonly idle = new Map<Child, NodeJS.Timeout>();
  private readonly budget: MemoryBudget;
  /**
   * The least memory that is reserved for a job, in bytes. Every job takes at least this much of
   * the budget, which limits how many children run at once.
   */
  private readonly share: number;

  /** With `limitsWait`, a job fails if it has to wait longer than its timeout for a process. */
  constructor(
    processes: number,
    memory: number,
    private readonly limitsWait: boolean,
  ) {
    this.budget = new MemoryBudget(memory);
    this.share = Math.max(memory / processes, 2 * OWN_MEMORY);
  }

  async run(
    task: Task,
    handedBack: HandedBack,
    signal: AbortSignal,
    kill?: AbortSignal,
  ): Promise<Outcome> {
    const memory = Math.max(
      handedBack.reason === "large" ? handedBack.memory : 0,
      this.share - OWN_MEMORY,
    );
    const work = async (): Promise<Attempt> => {
      if (signal.aborted || kill?.aborted) return { kind: "cancelled" };
      return this.attempt({ ...task, memory, isolated: true }, kill);
    };
    const { timeout } = task.job;
    const waitMs = this.limitsWait ? timeout * 1000 : undefined;
    const attempt = await this.budget.spend(memory + OWN_MEMORY, work, waitMs);
    if (!attempt) {
      const message = `no process became free to render it within the --timeout of ${timeout} s; try again later`;
      return { kind: "failed", error: { code: "TIMEOUT", message } };
    }
    return attempt.kind === "handed back" ? this.run(task, attempt, signal, kill) : attempt;
  }

  async close(): Promise<void> {
    await Promise.all([...this.idle.keys()].map((child) => this.take(child).kill()));
  }

  private async attempt(task: Task, kill?: AbortSignal): Promise<Attempt> {
    const { timeout } = task.job;
    let child = [...this.idle.keys()].findLast(({ isAlive }) => isAlive);
    let memory = Number.POSITIVE_INFINITY;
    const stop = (): void => void child?.kill();
    kill?.addEventListener("abort", stop);
    try {
      if (child) this.take(child);
      else {
        child = new Child();
        if (!(await child.started(Math.max(timeout, MIN_START_SECONDS)))) {
          const message = "the process that was to render it did not start";
          return { kind: "failed", error: { code: "TIMEOUT", message } };
        }
      }
      const reply = await child.render(task);
      if (!reply) return { kind: "failed", error: timedOut(timeout) };
      memory = reply.memory;
      return reply.attempt;
    } catch (cause) {
      if (kill?.aborted) return { kind: "cancelled" };
      const message = `the process that was rendering it died (${reasonOf(cause)})`;
      return { kind: "failed", error: { code: "CRASHED", message } };
    } finally {
      kill?.removeEventListener("abort", stop);
      if (child && !kill?.aborted && memory <= Math.min(this.share, MAX_IDLE_MEMORY))
        this.keep(child);
      else await child?.kill();
    }
  }

  private keep(child: Child): void {
    child.setIdle(true);
    this.idle.set(child, setTimeout(() => this.take(child).kill(), IDLE_MS).unref());
  }

  private take(child: Child): Child {
    clearTimeout(this.idle.get(child));
    this.idle.delete(child);
    child.setIdle(false);
    return child;
  }
}
