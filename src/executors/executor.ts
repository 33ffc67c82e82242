import type { Attempt, Job, Outcome, Task } from "../image/job.ts";

/** Which queue, and where this machine mounts the storage that its workers share. */
export interface QueueOptions {
  queue?: string;
  queueName: string;
  inputRoot?: string;
  outputRoot?: string;
}

/** The options that decide where jobs run. */
export interface ExecutorOptions extends QueueOptions {
  jobs?: number;
  serial?: boolean;
  watch?: boolean;
  dryRun?: boolean;
}

export interface Executor {
  /** How many jobs to keep in flight. Any more wait their turn inside it. */
  readonly capacity: number;
  /**
   * Never rejects. `signal` cancels a job only if it has not started. `kill` also ends one that has
   * a process of its own.
   */
  run(job: Job, signal: AbortSignal, kill?: AbortSignal): Promise<Outcome>;
  close(): Promise<void>;
}

/** Where a job is tried first: on this thread, or in the pool. */
export interface Threads {
  readonly capacity: number;
  run(task: Task, signal: AbortSignal): Promise<Attempt>;
  close(): Promise<void>;
}
