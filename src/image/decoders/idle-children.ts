/**
 * Keeps this thread's idle ffmpeg processes, so that the next HEIC photo need not start one. It
 * imports no decoder, so code that only stops them loads quickly.
 */
import type { Ffmpeg } from "./ffmpeg.ts";

/**
 * Each picture format needs a process of its own, of about 15 MB. Four cover a folder that mixes
 * the photos of several phones.
 */
const MAX_IDLE = 4;
const IDLE_MS = 5000;

interface Idle {
  /** Identifies the flags and the picture format that the process was started for. */
  kind: string;
  ffmpeg: Ffmpeg;
  timer: NodeJS.Timeout;
}

/** The idle processes, oldest first. */
const idle = new Set<Idle>();

function remove(one: Idle): Ffmpeg {
  idle.delete(one);
  clearTimeout(one.timer);
  one.ffmpeg.setIdle(false);
  return one.ffmpeg;
}

export const idleChildren = {
  take(kind: string): Ffmpeg | undefined {
    const found = [...idle].findLast((one) => one.kind === kind);
    return found && remove(found);
  },

  async keep(kind: string, ffmpeg: Ffmpeg): Promise<void> {
    const one: Idle = {
      kind,
      ffmpeg,
      timer: setTimeout(() => remove(one).stop(), IDLE_MS).unref(),
    };
    ffmpeg.setIdle(true);
    idle.add(one);
    if (idle.size > MAX_IDLE) await remove([...idle][0]).stop();
  },
};

/**
 * Stops the idle processes and waits for them. They would end with the thread anyway, but would
 * stay behind as zombies.
 */
export async function stopIdleChildren(): Promise<void> {
  await Promise.all([...idle].map((one) => remove(one).stop()));
}
