/** A picture's names, links and date texts, which both the grid and the viewer use. */
import type { GalleryFile, GalleryPicture } from "../data.ts";

export const nameOf = ({ source }: GalleryPicture): string =>
  source.slice(source.lastIndexOf("/") + 1);

export const folderOf = ({ source }: GalleryPicture): string =>
  source.slice(0, Math.max(0, source.lastIndexOf("/")));

export const largestOf = ({ renditions }: GalleryPicture): GalleryFile =>
  renditions[renditions.length - 1];

export const srcsetOf = ({ renditions }: GalleryPicture): string =>
  renditions.map(([url, width]) => `${url} ${width}w`).join(", ");

/** Returns the URL fragment that opens this picture in the viewer. */
export const hashOf = ({ source }: GalleryPicture): string =>
  `#${encodeURIComponent(source).replaceAll("%2F", "/")}`;

/**
 * Returns the source that a URL fragment names. Unlike decodeURIComponent, this accepts a stray %,
 * which a mail program may leave when it re-encodes a link.
 */
export const sourceOf = (hash: string): string | null =>
  new URLSearchParams(`=${hash.slice(1).replace(/[+&]/g, encodeURIComponent)}`).get("");

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Returns a function that formats a capture time. The time is both parsed and formatted as UTC, so
 * that it is shown as recorded, whatever the reader's time zone.
 */
function dateFormat(options: Intl.DateTimeFormatOptions): (taken: string) => string {
  const { format } = new Intl.DateTimeFormat(undefined, { ...options, timeZone: "UTC" });
  return (taken) => {
    const time = Date.parse(taken.includes("T") ? `${taken}Z` : taken);
    return Number.isNaN(time) ? taken : format(time);
  };
}

export const dayOf = ({ taken = "" }: GalleryPicture): string => taken.slice(0, 10);
export const dayText = dateFormat({ dateStyle: "full" });
export const shortDayText = dateFormat({ dateStyle: "medium" });
const dateAndTime = dateFormat({ dateStyle: "medium", timeStyle: "short" });

/**
 * The formats that a tile can use for a time, from longest to shortest. `DATES_AND_TIMES` is the
 * same kind of list for a date with a time.
 */
const TIMES = [
  dateFormat({ timeStyle: "short" }),
  dateFormat({ timeStyle: "short", hourCycle: "h23" }),
];
const DATES_AND_TIMES = [
  dateAndTime,
  dateFormat({ month: "short", day: "numeric", hour: "numeric", minute: "2-digit" }),
  dateFormat({
    month: "numeric",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
    hourCycle: "h23",
  }),
  ...TIMES,
];

/**
 * Returns the ways to write a picture's capture time, longest first. If the time is in UTC, each
 * text ends in " UTC".
 */
export function takenTexts(
  { taken, zone }: GalleryPicture,
  wanted: "time" | "date and time",
): string[] {
  if (!taken?.includes("T")) return taken && wanted !== "time" ? [shortDayText(taken)] : [];
  const formats = wanted === "time" ? TIMES : DATES_AND_TIMES;
  return formats.map((format) => format(taken) + (zone === "UTC" ? " UTC" : ""));
}

export function takenText({ taken, zone }: GalleryPicture): string | undefined {
  const text = taken && (taken.includes("T") ? dateAndTime : shortDayText)(taken);
  return zone ? `${text} ${zone}` : text;
}

/**
 * Returns the badge text for a video, a PDF or a file with several pages. An ordinary picture has
 * no badge.
 */
export function kindText({ source, isVideo, pages = 1 }: GalleryPicture): string | undefined {
  if (isVideo) return "Video";
  if (pages > 1) return counted(pages, "page");
  return /\.pdf$/i.test(source) ? "PDF" : undefined;
}

export const sizeText = ({ size }: GalleryPicture): string => size.join(" × ");
