import { setImmediate } from "node:timers/promises";

/** A run of fresh files never waits on anything, so the loop makes room for signals and timers. */
const YIELD_EVERY = 500;

/** Await what this gives in each round of a long loop. */
export function yielder(): () => Promise<void> | undefined {
  let rounds = 0;
  return () => (++rounds % YIELD_EVERY === 0 ? setImmediate() : undefined);
}

/**
 * Maps items as they come, with at most `limit()` taken and not yet handed on, and yields each
 * result as it is ready. It ends exactly when the items have ended and nothing is in flight.
 * Once `stop` aborts it takes no more from a stream, but still goes through an array.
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
  // The limit can rise while nothing ends, as when workers join a queue.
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
    // The caller may have left early.
    if (!hasEnded || running > 0) stop.abort();
    end();
    stop.signal.removeEventListener("abort", end);
    while (running > 0) await nextChange();
    // Not awaited: a stream that is waiting for its next item may never answer.
    Promise.resolve(iterator.return?.()).catch(() => {});
  }
}
