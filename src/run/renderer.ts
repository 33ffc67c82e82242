/**
 * Sends jobs to the executor. It applies `--rate`, and notes which jobs are running, so that the
 * next run can isolate them if this process crashes.
 */
import type { Throttle } from "../basics/throttle.ts";
import type { Executor } from "../executors/executor.ts";
import type { Job, Outcome } from "../image/job.ts";
import type { Acquired, Source } from "../sources/source.ts";
import type { Suspects } from "../store/suspects.ts";
import type { WatchMemory } from "./watch-memory.ts";

/**
 * The threshold for showing a speed hint such as "install ffmpeg". The hint is shown only if the
 * jobs that it would speed up took more than this many milliseconds in total.
 */
const MIN_ADVICE_MS = 20_000;

type JobLimit = "video" | "pdf" | "minSize" | "select" | "maxPixels" | "timeout";

export interface RendererParts {
  executor: Executor;
  options: Pick<Job, JobLimit> & { gallery: boolean; rate?: number; queue?: string };
  scratch: string;
  signal: AbortSignal;
  suspects?: Suspects;
  watch?: WatchMemory;
}

export class Renderer {
  private readonly slowWork = new Map<string, number>();
  private throttle?: Promise<Throttle>;

  constructor(private readonly parts: RendererParts) {}

  get advice(): string[] {
    return [...this.slowWork].filter(([, ms]) => ms > MIN_ADVICE_MS).map(([advice]) => advice);
  }

  async render(
    { id }: Source,
    file: Acquired,
    work: Pick<Job, "recipes" | "placeholder" | "sidecar">,
  ): Promise<Outcome> {
    const { executor, options, scratch, signal, watch } = this.parts;
    // Copy only the named options into the job. The full options object also holds secrets, which
    // must not be sent to a worker.
    const { gallery: colour, video, pdf, minSize, select, maxPixels, timeout, rate } = options;
    const common = { scratch, colour, video, pdf, minSize, select, maxPixels, timeout };
    // Do not record queue jobs as possible causes of a crash, since they run in other processes.
    const suspects = options.queue ? undefined : this.parts.suspects;
    const known = watch?.failureOf(id, file.stamp);
    if (known) return { kind: "failed", error: known };
    if (rate && !file.isPaced) {
      this.throttle ??= import("../basics/throttle.ts").then(({ Throttle }) => new Throttle(rate));
      await (await this.throttle).take(signal);
    }
    const job = { ...common, ...work, path: file.path, object: file.object };
    const attempt = (isSuspect = false): Promise<Outcome> =>
      executor.run(isSuspect ? { ...job, isSuspect } : job, signal);
    const outcome = await (suspects?.watch(id, attempt) ?? attempt());
    if (outcome.kind === "failed") watch?.noteFailure(id, file.stamp, outcome.error);
    if (outcome.kind === "rendered" && outcome.advice)
      this.slowWork.set(outcome.advice, (this.slowWork.get(outcome.advice) ?? 0) + outcome.ms);
    return outcome;
  }
}
