/** Capture times stay text, so that this machine's time zone cannot touch them. */
import { type Properties, textsOf } from "./xmp.ts";

/** EXIF has `2024:06:15 10:30:00` and XMP has ISO 8601, but programs mix the two. */
const DATE = /(\d{4})[-:/.](\d\d)[-:/.](\d\d)/.source;
const TIME = /[T :](\d\d):(\d\d)(?::(\d\d))?(?:\.\d+)? ?(?:(Z)|([-+][01]\d):?([0-5]\d))?/.source;
const DATE_AND_TIME = new RegExp(`^${DATE}(?:${TIME})?`);
/** There are no older photographs. */
const FIRST_YEAR = 1826;

function toIso(text: string | undefined): string | undefined {
  const match = text && DATE_AND_TIME.exec(text);
  if (!match) return undefined;
  const [, year, month, day, hour, minute, second = "00", utc, offsetHours, offsetMinutes] = match;
  const date = `${year}-${month}-${day}`;
  // A camera whose clock was never set writes zeros.
  if (Number(year) < FIRST_YEAR || !new Date(date).toJSON()?.startsWith(date)) return undefined;
  if (!hour || hour > "23" || minute > "59" || second > "59") return date;
  const offset = utc ?? (offsetHours ? `${offsetHours}:${offsetMinutes}` : "");
  return `${date}T${hour}:${minute}:${second}${offset}`;
}

/** `blocks` are in order of trust. The time of digitising counts only where none has another. */
export function captureTime(blocks: Properties[]): string | undefined {
  const timesNamed = (...names: string[]): string[] =>
    blocks.flatMap((block) => names.flatMap((name) => toIso(textsOf(block.get(name))[0]) ?? []));
  const times = [
    ...timesNamed("exif:DateTimeOriginal", "photoshop:DateCreated"),
    ...timesNamed("exif:DateTimeDigitized", "xmp:CreateDate"),
  ];
  // One block may have only the day of another's time, or lack its offset.
  return times.reduce((best, time) => (time.startsWith(best) ? time : best), times[0]);
}

/** The time as EXIF writes it, and the offset. */
export function toExifTime(iso: string): [time: string, offset: string] {
  const time = `${iso.slice(0, 10).replaceAll("-", ":")} ${iso.slice(11, 19)}`;
  return [time, iso.slice(19).replace("Z", "+00:00")];
}
