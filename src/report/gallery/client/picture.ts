/** What the grid and the viewer both say and show of a picture. */
import type { Picture, Rendition } from "../data.ts";

export const nameOf = ({ source }: Picture): string => source.slice(source.lastIndexOf("/") + 1);

export const folderOf = ({ source }: Picture): string =>
  source.slice(0, Math.max(0, source.lastIndexOf("/")));

export const largestOf = ({ renditions }: Picture): Rendition => renditions[renditions.length - 1];

export const srcsetOf = ({ renditions }: Picture): string =>
  renditions.map(([url, width]) => `${url} ${width}w`).join(", ");

/** The fragment of the picture's own link. */
export const hashOf = ({ source }: Picture): string =>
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

export const dayOf = ({ taken = "" }: Picture): string => taken.slice(0, 10);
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
export function takenTexts({ taken, zone }: Picture, wanted: "time" | "date and time"): string[] {
  if (!taken?.includes("T")) return taken && wanted !== "time" ? [shortDayText(taken)] : [];
  const formats = wanted === "time" ? TIMES : DATES_AND_TIMES;
  return formats.map((format) => format(taken) + (zone === "UTC" ? " UTC" : ""));
}

export function takenText({ taken, zone }: Picture): string | undefined {
  const text = taken && (taken.includes("T") ? dateAndTime : shortDayText)(taken);
  return zone ? `${text} ${zone}` : text;
}

/** Says that there is more to the source than this one picture. */
export function kindText({ isVideo, pages = 1 }: Picture): string | undefined {
  if (isVideo) return "Video";
  return pages > 1 ? counted(pages, "page") : undefined;
}

export const sizeText = ({ size }: Picture): string => size.join(" × ");
