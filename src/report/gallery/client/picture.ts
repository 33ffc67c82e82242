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

export const dayText = dateFormat({ dateStyle: "full" });
const dateOnly = dateFormat({ dateStyle: "medium" });
const dateAndTime = dateFormat({ dateStyle: "medium", timeStyle: "short" });

export const takenText = ({ taken }: Picture): string | undefined =>
  taken && (taken.includes("T") ? dateAndTime : dateOnly)(taken);

export const sizeText = ({ size }: Picture): string => size.join(" × ");
