import type { Attempt, Job, Outcome, Task } from "../image/job.ts";

/** Names the Redis queue, and says where this machine mounts the storage that all workers share. */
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

/** Runs jobs, either on this machine or on the workers of a queue. */
export interface Executor {
  /**
   * How many jobs the caller should keep running at once. Further jobs are queued by the executor.
   */
  readonly capacity: number;
  /**
   * Runs a job. It never rejects, and returns a failed outcome instead. `signal` cancels the job
   * only if the job has not started. `kill` also stops a job that is running in a child process.
   */
  run(job: Job, signal: AbortSignal, kill?: AbortSignal): Promise<Outcome>;
  close(): Promise<void>;
}

/** Runs tasks inside this process, on the calling thread or on a pool of worker threads. */
export interface Threads {
  readonly capacity: number;
  run(task: Task, signal: AbortSignal): Promise<Attempt>;
  close(): Promise<void>;
}
