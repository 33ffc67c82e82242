/** The ffmpeg processes that this thread keeps between photos. This file loads nothing. */
import type { Ffmpeg } from "./ffmpeg.ts";

/** Enough for the photos of a household's phones to come in any order. Each holds about 15 MB. */
const MAX_IDLE = 4;
const IDLE_MS = 5000;

interface Idle {
  kind: string;
  ffmpeg: Ffmpeg;
  timer: NodeJS.Timeout;
}

/** The longest idle comes first. */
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

/** They would end with the thread anyway, but nobody would collect their exit status. */
export async function stopIdleChildren(): Promise<void> {
  await Promise.all([...idle].map((one) => remove(one).stop()));
}
