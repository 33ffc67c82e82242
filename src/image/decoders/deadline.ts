import { ThumbsError, timedOut } from "../../basics/errors.ts";
import { awakeTimeout } from "../../basics/timer.ts";

/** For work on a thread that can stop itself. The signal's reason is the `TIMEOUT` error. */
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
