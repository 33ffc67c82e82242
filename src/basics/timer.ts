const TICK_MS = 250;

/**
 * Like setTimeout, but it does not count time during which the process was suspended, as by Ctrl-Z
 * or a closed laptop. It waits in short ticks. If a tick fires more than `TICK_MS` late, the rest
 * of that delay is not counted. Returns a function that cancels the timeout.
 */
export function awakeTimeout(expire: () => void, milliseconds: number): () => void {
  let timer: NodeJS.Timeout;
  const wait = (left: number): void => {
    const [start, tick] = [performance.now(), Math.min(left, TICK_MS)];
    timer = setTimeout(() => {
      const rest = left - Math.min(performance.now() - start, tick + TICK_MS);
      // When the time is up, `expire` is called from one more timer. This lets the event loop first
      // deliver any reply that has already arrived for the caller.
      if (rest > 0) wait(rest);
      else timer = setTimeout(expire);
    }, tick);
  };
  wait(milliseconds);
  return () => clearTimeout(timer);
}
