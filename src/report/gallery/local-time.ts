/**
 * Turns capture times into local times, so that photos and clips sort together. Photos record local
 * time, often with no UTC offset. Many clips record only UTC, so they are converted with the offset
 * of photos that were taken around the same time.
 */
import type { GalleryPicture } from "./data.ts";

const ZONE = /(?<=T.*)(Z|[+-].*)$/;
const DAY_MS = 86_400_000;

interface StatedOffset {
  instant: number;
  offset: string;
}

/**
 * Estimates the UTC offset at an instant from the photos taken just before and just after it. If
 * both have the same offset, returns that offset. Otherwise returns the offset of the nearer photo,
 * provided that it was taken within a day.
 */
function offsetAt(instant: number, sorted: StatedOffset[]): string | undefined {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle].instant < instant) low = middle + 1;
    else high = middle;
  }
  const [before, after] = [sorted[low - 1], sorted[low]];
  if (before?.offset === after?.offset) return before?.offset;
  const distance = (one?: StatedOffset): number => Math.abs((one?.instant ?? Infinity) - instant);
  const nearer = distance(before) <= distance(after) ? before : after;
  return distance(nearer) <= DAY_MS ? nearer.offset : undefined;
}

/**
 * Returns a function that converts a capture time to local time. `all` holds every capture time in
 * the gallery, and is used to estimate the offset for a time that was recorded only in UTC.
 */
export function localTimes(
  all: string[],
): (taken?: string) => Pick<GalleryPicture, "taken" | "zone"> {
  const stated = all
    .map((taken) => ({ instant: Date.parse(taken), offset: ZONE.exec(taken)?.[0] ?? "Z" }))
    .filter(({ instant, offset }) => offset !== "Z" && !Number.isNaN(instant))
    .sort((a, b) => a.instant - b.instant);
  return (taken) => {
    if (!taken?.endsWith("Z")) return { taken: taken?.replace(ZONE, "") };
    const instant = Date.parse(taken);
    const offset = Number.isNaN(instant) ? undefined : offsetAt(instant, stated);
    if (!offset) return { taken: taken.slice(0, -1), zone: "UTC" };
    // Convert to local time by adding the offset. `Date.parse("1970-01-01T00:00+02:00")` returns
    // minus two hours in milliseconds, so subtracting that value adds the offset.
    const local = new Date(instant - Date.parse(`1970-01-01T00:00${offset}`));
    return { taken: local.toISOString().slice(0, 19), zone: `UTC${offset}` };
  };
}
