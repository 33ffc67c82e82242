import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";

/** A rate limiter (a token bucket). Callers wait in order, and the limiter can be paused. */
export class Throttle {
  private readonly turns = pLimit(1);
  private tokens = 1;
  private refilledAt = performance.now();
  private pausedUntil = 0;

  /** The rate is in tokens a second, and infinite for no limit. */
  constructor(public rate: number) {}

  pause(milliseconds: number): void {
    this.pausedUntil = Math.max(this.pausedUntil, performance.now() + milliseconds);
  }

  /** Waits until the rate allows one more action. It rejects if the signal aborts first. */
  take(signal: AbortSignal): Promise<void> {
    return this.turns(async () => {
      for (;;) {
        signal.throwIfAborted();
        const wait = this.tryTake();
        if (wait === 0) return;
        await sleep(wait, undefined, { signal });
      }
    });
  }

  /** Takes a token and returns 0, or returns the milliseconds until there may be one. */
  private tryTake(): number {
    const now = performance.now();
    if (now < this.pausedUntil) return this.pausedUntil - now;
    if (!Number.isFinite(this.rate)) return 0;
    // At a high rate, timers are too coarse to put a wait between every two actions, so small
    // bursts are allowed. Tokens are refilled a little more slowly to make up for a burst, which
    // keeps the total within the rate.
    const burst = Math.ceil(this.rate / 100);
    const perMillisecond = (this.rate - (burst - 1)) / 1000;
    this.tokens = Math.min(burst, this.tokens + (now - this.refilledAt) * perMillisecond);
    this.refilledAt = now;
    if (this.tokens < 1) return Math.ceil((1 - this.tokens) / perMillisecond);
    this.tokens--;
    return 0;
  }
}
