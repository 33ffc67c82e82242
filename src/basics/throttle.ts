import { setTimeout as sleep } from "node:timers/promises";
import { TokenBucket } from "limiter";
import pLimit from "p-limit";

/** A token bucket whose waiters go in turn, and can be held back or sent away. */
export class Throttle {
  private readonly turns = pLimit(1);
  private readonly bucket = new TokenBucket({
    bucketSize: 1,
    tokensPerInterval: 1,
    interval: 1000,
  });
  private notBefore = 0;
  private perSecond = 0;

  constructor(perSecond: number) {
    this.rate = perSecond;
    this.bucket.content = 1;
  }

  /** Infinite for no limit. */
  get rate(): number {
    return this.perSecond;
  }

  set rate(perSecond: number) {
    this.perSecond = perSecond;
    if (!Number.isFinite(perSecond)) return;
    // Timers are too coarse to space high rates singly. What may burst is taken off the refill.
    this.bucket.bucketSize = Math.ceil(perSecond / 100);
    this.bucket.tokensPerInterval = perSecond - this.bucket.bucketSize + 1;
  }

  pause(milliseconds: number): void {
    this.notBefore = Math.max(this.notBefore, performance.now() + milliseconds);
  }

  /** Rejects if the signal aborts first. */
  take(signal: AbortSignal): Promise<void> {
    return this.turns(async () => {
      for (;;) {
        signal.throwIfAborted();
        const paused = this.notBefore - performance.now();
        if (paused <= 0 && (!Number.isFinite(this.rate) || this.bucket.tryRemoveTokens(1))) return;
        await sleep(paused > 0 ? paused : this.bucket.getWaitTime(1), undefined, { signal });
      }
    });
  }
}
