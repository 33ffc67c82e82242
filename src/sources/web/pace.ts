import { Throttle } from "../../basics/throttle.ts";
import { TransientError } from "./failures.ts";

/** Where an unlimited rate falls to at the first complaint, and above which it is lifted again. */
const FIRST_LIMIT = 200;
/** Requests that were in flight together complain together, which counts once. */
const ONE_COMPLAINT_MS = 500;
const RECOVERY = 1.1;

/** A `Retry-After` that this run will not wait for. */
export class LongPause extends TransientError {}

/** One host's request rate: halved when it struggles, and raised again as it answers. */
export class Pace {
  private readonly throttle: Throttle;
  private slowedAt = Number.NEGATIVE_INFINITY;
  private closedUntil = 0;

  constructor(
    private ceiling: number,
    private readonly longestWaitMs: number,
  ) {
    this.throttle = new Throttle(ceiling);
  }

  get isPaused(): boolean {
    return this.closedUntil > Date.now();
  }

  get isHeldBack(): boolean {
    return this.isPaused || this.throttle.rate < this.ceiling;
  }

  async take(signal: AbortSignal): Promise<void> {
    if (this.closedUntil - Date.now() > this.longestWaitMs)
      throw new LongPause("HTTP_STATUS", "the server asked for a pause that is over --timeout");
    await this.throttle.take(signal);
  }

  /** For robots.txt's Crawl-delay. */
  limitTo(perSecond: number): void {
    this.ceiling = Math.min(this.ceiling, perSecond);
    this.throttle.rate = Math.min(this.throttle.rate, this.ceiling);
  }

  slowDown(retryAfter?: string): void {
    const now = Date.now();
    const wait = /^\d+$/.test(retryAfter ?? "")
      ? Number(retryAfter) * 1000
      : Date.parse(retryAfter ?? "") - now;
    if (wait > 0) this.closedUntil = Math.max(this.closedUntil, now + wait);
    if (wait > 0 && wait <= this.longestWaitMs) this.throttle.pause(wait);
    if (now - this.slowedAt < ONE_COMPLAINT_MS) return;
    this.slowedAt = now;
    this.throttle.rate = Math.min(
      this.ceiling,
      Math.max(1, Math.min(this.throttle.rate, FIRST_LIMIT) / 2),
    );
  }

  recover(): void {
    if (Date.now() - this.slowedAt < ONE_COMPLAINT_MS) return;
    const raised = this.throttle.rate * RECOVERY;
    this.throttle.rate = raised > FIRST_LIMIT ? this.ceiling : Math.min(this.ceiling, raised);
  }
}
