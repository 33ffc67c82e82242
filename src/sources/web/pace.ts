import { Throttle } from "../../basics/throttle.ts";
import { TransientError } from "./failures.ts";

/**
 * A stand-in for a very high or unlimited rate, in requests a second. A slowdown first cuts any
 * higher rate to this number, and then halves it. When a recovering rate rises above this number,
 * the host's full rate is restored.
 */
const FIRST_LIMIT = 200;
/**
 * The shortest time between two halvings of the rate. A busy server refuses many parallel requests
 * at once, and those should count as one slowdown.
 */
const SLOWDOWN_INTERVAL_MS = 500;
/** Each successful response multiplies a lowered rate by this. */
const RECOVERY = 1.1;

/** Thrown when a server's `Retry-After` is longer than `--timeout`. It is not retried. */
export class LongPause extends TransientError {}

/**
 * Controls the rate of requests to one host. The rate is halved when the host is overloaded, and
 * raised again gradually as the host answers normally.
 */
export class Pace {
  private readonly throttle: Throttle;
  private slowedAt = Number.NEGATIVE_INFINITY;
  private pausedUntil = 0;

  constructor(
    private ceiling: number,
    private readonly longestWaitMs: number,
  ) {
    this.throttle = new Throttle(ceiling);
  }

  get isPaused(): boolean {
    return this.pausedUntil > Date.now();
  }

  get isThrottled(): boolean {
    return this.isPaused || this.throttle.rate < this.ceiling;
  }

  async take(signal: AbortSignal): Promise<void> {
    if (this.pausedUntil - Date.now() > this.longestWaitMs)
      throw new LongPause("HTTP_STATUS", "the server asked for a pause that is over --timeout");
    await this.throttle.take(signal);
  }

  /** Lowers the highest rate for good, as robots.txt's Crawl-delay asks. */
  limitTo(perSecond: number): void {
    this.ceiling = Math.min(this.ceiling, perSecond);
    this.throttle.rate = Math.min(this.throttle.rate, this.ceiling);
  }

  slowDown(retryAfter?: string): void {
    const now = Date.now();
    const wait = /^\d+$/.test(retryAfter ?? "")
      ? Number(retryAfter) * 1000
      : Date.parse(retryAfter ?? "") - now;
    if (wait > 0) this.pausedUntil = Math.max(this.pausedUntil, now + wait);
    if (wait > 0 && wait <= this.longestWaitMs) this.throttle.pause(wait);
    if (now - this.slowedAt < SLOWDOWN_INTERVAL_MS) return;
    this.slowedAt = now;
    this.throttle.rate = Math.min(
      this.ceiling,
      Math.max(1, Math.min(this.throttle.rate, FIRST_LIMIT) / 2),
    );
  }

  recover(): void {
    if (Date.now() - this.slowedAt < SLOWDOWN_INTERVAL_MS) return;
    const raised = this.throttle.rate * RECOVERY;
    this.throttle.rate = raised > FIRST_LIMIT ? this.ceiling : Math.min(this.ceiling, raised);
  }
}
