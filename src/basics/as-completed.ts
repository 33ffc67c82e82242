import { setImmediate } from "node:timers/promises";

/**
 * The number of loop rounds between pauses for the event loop. A loop over up-to-date files never
 * waits for anything, so without the pauses no signal handler or timer would run.
 */
const YIELD_EVERY = 500;

/**
 * Returns a function to await in each round of a long loop. It lets the event loop run now and
 * then.
 */
export function yielder(): () => Promise<void> | undefined {
  let rounds = 0;
  return () => (++rounds % YIELD_EVERY === 0 ? setImmediate() : undefined);
}

/**
 * Runs `work` on each item and yields the results in the order that they finish. At most `limit()`
 * items are in progress or waiting to be yielded. After `stop` aborts, no more items are taken from
 * a stream, but every item of an array is still passed to `work`.
 */
export async function* asCompleted<Item, Result>(
  items: Item[] | AsyncIterable<Item>,
  limit: () => number,
  work: (item: Item) => Promise<Result>,
  stop: AbortController,
): AsyncGenerator<Result> {
  const iterator = Array.isArray(items) ? items.values() : items[Symbol.asyncIterator]();
  const ready: Result[] = [];
  const errors: unknown[] = [];
  let [running, isPulling, hasEnded] = [0, false, false];
  let wake = (): void => {};
  const nextChange = (): Promise<void> =>
    new Promise((resolve) => {
      wake = resolve;
    });
  const end = (): void => {
    hasEnded = true;
    wake();
  };
  const fail = (error: unknown): void => {
    if (!stop.signal.aborted) errors.push(error);
    end();
  };

  async function start(item: Item): Promise<void> {
    running++;
    await work(item).then((result) => ready.push(result), fail);
    running--;
    wake();
  }

  async function pull(): Promise<void> {
    isPulling = true;
    while (!hasEnded && running + ready.length < limit()) {
      const next = await iterator.next();
      if (next.done) end();
      else if (!hasEnded) void start(next.value);
    }
    isPulling = false;
  }

  if (!Array.isArray(items)) stop.signal.addEventListener("abort", end);
  // Check the limit on a timer too, because it can rise while no work finishes, as when new workers
  // join a queue.
  const recheck = setInterval(() => wake(), 100).unref();
  try {
    for (let count = 1; !hasEnded || running > 0 || ready.length > 0; ) {
      if (!isPulling) pull().catch(fail);
      if (ready.length === 0) await nextChange();
      else {
        yield ready.shift() as Result;
        if (count++ % YIELD_EVERY === 0) await setImmediate();
      }
    }
    if (errors.length > 0) throw errors[0];
  } finally {
    clearInterval(recheck);
    // If the caller left its loop early, the work in progress must be stopped.
    if (!hasEnded || running > 0) stop.abort();
    end();
    stop.signal.removeEventListener("abort", end);
    while (running > 0) await nextChange();
    // This is not awaited, because a stream that is waiting for its next item may never answer.
    Promise.resolve(iterator.return?.()).catch(() => {});
  }
}
