/** What the grid and the viewer both say and show of a picture. */
import type { GalleryPicture, Rendition } from "../data.ts";

export const nameOf = ({ source }: GalleryPicture): string =>
  source.slice(source.lastIndexOf("/") + 1);

export const folderOf = ({ source }: GalleryPicture): string =>
  source.slice(0, Math.max(0, source.lastIndexOf("/")));

export const largestOf = ({ renditions }: GalleryPicture): Rendition =>
  renditions[renditions.length - 1];

export const srcsetOf = ({ renditions }: GalleryPicture): string =>
  renditions.map(([url, width]) => `${url} ${width}w`).join(", ");

/** The fragment of the picture's own link. */
export const hashOf = ({ source }: GalleryPicture): string =>
  `#${encodeURIComponent(source).replaceAll("%2F", "/")}`;

/** Undoes `hashOf`, however a mail program has encoded the link since. A stray % is no error. */
export const sourceOf = (hash: string): string | null =>
  new URLSearchParams(`=${hash.slice(1).replace(/[+&]/g, encodeURIComponent)}`).get("");

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Read and written as UTC, so that the reader's own time zone shifts nothing. */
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

/** Each is shorter than the one before. */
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

/** Ways to say when a picture was taken, longest first. A time that is not local says so. */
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

/** Says that there is more to the source than this one picture. */
export function kindText({ source, isVideo, pages = 1 }: GalleryPicture): string | undefined {
  if (isVideo) return "Video";
  if (pages > 1) return counted(pages, "page");
  return /\.pdf$/i.test(source) ? "PDF" : undefined;
}

export const sizeText = ({ size }: GalleryPicture): string => size.join(" × ");
