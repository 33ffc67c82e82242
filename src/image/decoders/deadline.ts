import { ThumbsError, timedOut } from "../../basics/errors.ts";
import { awakeTimeout } from "../../basics/timer.ts";

/**
 * Runs `work` with a signal that aborts after `seconds`, with a `TIMEOUT` error as its reason.
 * Nothing is stopped by force, so `work` must watch the signal.
 */
export async function withinTimeout<T>(
  seconds: number,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const expire = (): void =>
    controller.abort(new ThumbsError("TIMEOUT", timedOut(seconds).message));
  const cancel = awakeTimeout(expire, seconds * 1000);
  try {
    return await work(controller.signal);
  } finally {
    cancel();
  }
}
