import { reasonOf } from "../../basics/errors.ts";

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 16_000;
/** Longer than it takes a submitter to find its jobs missing and send them again. */
const PROOF_MS = 5000;

/** Notes the commands that Redis refuses, says each reason once, and sets the back-off. */
export class Refusals {
  /** In Redis's own words. Undefined while nothing is being refused. */
  reason: string | undefined;
  private readonly said = new Set<string>();
  private waitMs = 0;
  private retryAt = 0;

  constructor(
    private readonly address: string,
    private readonly notify: (message: string) => void,
  ) {}

  /** How long to leave Redis alone. */
  get restMs(): number {
    return Math.max(0, this.retryAt - performance.now());
  }

  /** Whether there has been time to try again, and no refusal came of it. */
  get isOver(): boolean {
    return this.reason === undefined || performance.now() - this.retryAt > PROOF_MS;
  }

  /** Gives false for other errors: `connect` reports a lost connection, and lost jobs are sent again. */
  readonly note = (error: unknown): boolean => {
    // A cluster's client wraps the reply in an error of its own.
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

  /** For when a job has gone through. Those in hand when refusals began prove nothing. */
  clear(): void {
    if (this.reason === undefined || this.restMs > 0) return;
    this.reason = undefined;
    this.waitMs = 0;
    this.said.clear();
  }
}
