import type { Attempt, Job, Outcome, Task } from "../image/job.ts";

export interface Executor {
  /** How many jobs to keep in flight. Any more wait their turn inside it. */
  readonly capacity: number;
  /** Never rejects. The signal cancels a job only if it has not started. */
  run(job: Job, signal: AbortSignal): Promise<Outcome>;
  close(): Promise<void>;
}

/** Where a job is tried first: on this thread, or in the pool. */
export interface Threads {
  readonly capacity: number;
  run(task: Task): Promise<Attempt>;
  close(): Promise<void>;
}
