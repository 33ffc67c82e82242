import { reasonOf } from "../../basics/errors.ts";

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 16_000;
/**
 * Redis counts as working again if it refuses no command for this long after the retries begin.
 * That gives the submitting process enough time to notice that its jobs are missing from Redis, and
 * to send them again.
 */
const PROOF_MS = 5000;

/**
 * Tracks the commands that Redis refuses, as it does when it is full or read-only. It reports each
 * reason once, and doubles the wait before each new try.
 */
export class Refusals {
  /** Redis's reason for the latest refusal. It is undefined while nothing is being refused. */
  reason: string | undefined;
  private readonly said = new Set<string>();
  private waitMs = 0;
  private retryAt = 0;

  constructor(
    private readonly address: string,
    private readonly notify: (message: string) => void,
  ) {}

  /** The milliseconds that remain before Redis should be tried again. */
  get restMs(): number {
    return Math.max(0, this.retryAt - performance.now());
  }

  /** Whether the refusals have stopped: there has been time for a retry, and it was not refused. */
  get isOver(): boolean {
    return this.reason === undefined || performance.now() - this.retryAt > PROOF_MS;
  }

  /**
   * Records the error and returns true if it is a refusal by Redis. Other errors are ignored here,
   * because a lost connection is reported elsewhere, and lost jobs are sent again.
   */
  readonly note = (error: unknown): boolean => {
    // The error's text is searched, because a cluster's client wraps Redis's ReplyError in an error
    // of its own.
    if (!`${error}`.includes("ReplyError")) return false;
    this.reason = reasonOf(error).replace(/^.*ReplyError: | script: .*/g, "");
    if (!this.said.has(this.reason))
      this.notify(`Redis at ${this.address} refuses commands; trying again: ${this.reason}`);
    this.said.add(this.reason);
    if (this.restMs === 0) {
      this.waitMs = Math.min(LONGEST_WAIT_MS, this.waitMs * 2 || FIRST_WAIT_MS);
      this.retryAt = performance.now() + this.waitMs;
    }
    return true;
  };

  /**
   * Forgets the refusals and resets the wait. Call this when a job has succeeded. The call is
   * ignored while waiting to retry, because the successful job may have started before Redis began
   * to refuse commands.
   */
  clear(): void {
    if (this.reason === undefined || this.restMs > 0) return;
    this.reason = undefined;
    this.waitMs = 0;
    this.said.clear();
  }
}
