/**
 * Keeps this thread's idle ffmpeg processes, so that the next HEIC photo need not start a new
 * process. This module imports no decoder, so code that only needs to stop the processes loads
 * quickly.
 */
import type { Ffmpeg } from "./ffmpeg.ts";

/**
 * The most idle processes to keep. Each picture format needs a process of its own, which takes
 * about 15 MB. Four are enough for a folder that mixes the photos of several phones.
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
 * Stops the idle processes and waits for them to exit. They would exit when the thread ends anyway,
 * but would then remain as zombie processes.
 */
export async function stopIdleChildren(): Promise<void> {
  await Promise.all([...idle].map((one) => remove(one).stop()));
}
