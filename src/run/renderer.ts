/** Hands a pass's jobs to the executor: at the rate asked for, and with an eye on crashes. */
import type { Throttle } from "../basics/throttle.ts";
import type { Executor } from "../executors/executor.ts";
import type { Job, Outcome } from "../image/job.ts";
import type { Acquired, Source } from "../sources/source.ts";
import type { Store } from "../store/store.ts";
import type { Run } from "./frame.ts";

/** Advice on speed is given once the jobs that it concerns have taken this long, added up. */
const MIN_ADVICE_MS = 20_000;

export class Renderer {
  private readonly slowWork = new Map<string, number>();
  private throttle?: Promise<Throttle>;

  constructor(
    private readonly run: Run,
    private readonly store: Store,
    private readonly executor: Executor,
  ) {}

  get advice(): string[] {
    return [...this.slowWork].filter(([, ms]) => ms > MIN_ADVICE_MS).map(([advice]) => advice);
  }

  async render({ id }: Source, { stamp, isPaced }: Acquired, job: Job): Promise<Outcome> {
    const { settings, stop, watch } = this.run;
    const known = watch?.failureOf(id, stamp);
    if (known) return { kind: "failed", error: known };
    const { rate } = settings;
    if (rate && !isPaced) {
      this.throttle ??= import("../basics/throttle.ts").then(({ Throttle }) => new Throttle(rate));
      await (await this.throttle).take(stop.signal);
    }
    const attempt = (isSuspect = false): Promise<Outcome> =>
      this.executor.run(isSuspect ? { ...job, isSuspect } : job, stop.signal);
    // A job on another machine cannot crash this process.
    const outcome = await (settings.queue ? attempt() : this.store.suspects.watch(id, attempt));
    if (outcome.kind === "failed") watch?.noteFailure(id, stamp, outcome.error);
    if (outcome.kind === "rendered" && outcome.advice)
      this.slowWork.set(outcome.advice, (this.slowWork.get(outcome.advice) ?? 0) + outcome.ms);
    return outcome;
  }
}
