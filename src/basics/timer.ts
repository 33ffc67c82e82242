const TICK_MS = 250;

/**
 * Like setTimeout, but time for which the process was suspended (Ctrl-Z, a laptop's lid) does not
 * count: however late a tick comes, it counts for little more than it was set for. Gives the
 * function that cancels it.
 */
export function awakeTimeout(expire: () => void, milliseconds: number): () => void {
  let timer: NodeJS.Timeout;
  const wait = (left: number): void => {
    const [start, tick] = [performance.now(), Math.min(left, TICK_MS)];
    timer = setTimeout(() => {
      const rest = left - Math.min(performance.now() - start, tick + TICK_MS);
      // Answers that came in meanwhile are read before the next timer runs.
      if (rest > 0) wait(rest);
      else timer = setTimeout(expire);
    }, tick);
  };
  wait(milliseconds);
  return () => clearTimeout(timer);
}
