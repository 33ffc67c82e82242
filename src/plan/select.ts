/** Decides whether a photo passes `--min-rating`, `--since` and `--until`. */
import type { Failure } from "../basics/errors.ts";

export interface Selection {
  minRating?: number;
  /** The first day that is included, as `2024-05-09`. */
  since?: string;
  /** The last day that is included. */
  until?: string;
}

/**
 * Picks the three filter options out of the settings. Returns undefined if none is set, so that the
 * run can skip the filtering altogether.
 */
export const selectionOf = ({ minRating, since, until }: Selection): Selection | undefined =>
  minRating !== undefined || since || until ? { minRating, since, until } : undefined;

/** Returns the reason to skip a photo, or undefined if the photo is selected. */
export function whyLeftOut(
  photo: { rating?: number; taken?: string } | undefined,
  { minRating, since, until }: Selection = {},
): Failure | undefined {
  const skip = (message: string): Failure => ({ code: "NOT_SELECTED", message });
  const rating = photo?.rating ?? 0;
  if (minRating !== undefined && rating < minRating) {
    const found = rating < 0 ? "it is marked as rejected" : `its rating is ${rating}`;
    return skip(`${found}, and --min-rating is ${minRating}`);
  }
  if (!since && !until) return undefined;
  // The capture time is in the camera's own zone, so its first ten characters are the local day.
  const day = photo?.taken?.slice(0, 10);
  if (!day) return skip(`it has no capture date to compare with --${since ? "since" : "until"}`);
  if (since && day < since) return skip(`it was taken on ${day}, before --since ${since}`);
  if (until && day > until) return skip(`it was taken on ${day}, after --until ${until}`);
  return undefined;
}
