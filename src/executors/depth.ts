import type { Rendered } from "../image/job.ts";

const JOBS_PER_ESTIMATE = 8;
/**
 * The estimated number of tasks that are waiting for reads is multiplied by this safety factor.
 * Reads come in bursts, so allowing only for the average would leave cores idle at times.
 */
const MARGIN = 3;

/**
 * Estimates how many tasks each worker thread should be given at once. `working` is the number of
 * tasks that keeps a thread busy when reads take no time. On slow storage a thread needs more, so
 * that `working` tasks can compute while the rest wait for their reads (Little's law).
 */
export class Depth {
  tasks: number;
  private readonly recent: { ms: number; readMs: number }[] = [];

  constructor(
    private readonly working: number,
    readonly max: number,
  ) {
    this.tasks = working;
  }

  learnFrom({ ms, readMs = 0 }: Pick<Rendered, "ms" | "readMs">): void {
    if (this.recent.push({ ms, readMs }) < JOBS_PER_ESTIMATE) return;
    const jobs = this.recent.splice(0);
    const wait = Math.min(...jobs.map(({ readMs }) => readMs));
    const work =
      jobs.reduce((sum, { ms, readMs }) => sum + Math.max(1, ms - readMs), 0) / jobs.length;
    this.tasks = Math.min(this.max, Math.floor(this.working * (1 + (MARGIN * wait) / work)));
  }
}
