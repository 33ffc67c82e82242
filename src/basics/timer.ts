const TICK_MS = 250;

/**
 * Like setTimeout, but it does not count time during which the process was suspended, as by Ctrl-Z
 * or a closed laptop. It waits in short ticks, and counts at most `TICK_MS` of delay for a tick
 * that fires late. Returns a function that cancels the timeout.
 */
export function awakeTimeout(expire: () => void, milliseconds: number): () => void {
  let timer: NodeJS.Timeout;
  const wait = (left: number): void => {
    const [start, tick] = [performance.now(), Math.min(left, TICK_MS)];
    timer = setTimeout(() => {
      const rest = left - Math.min(performance.now() - start, tick + TICK_MS);
      // `expire` waits for one more timer, so that a reply which has already arrived is read first.
      if (rest > 0) wait(rest);
      else timer = setTimeout(expire);
    }, tick);
  };
  wait(milliseconds);
  return () => clearTimeout(timer);
}
