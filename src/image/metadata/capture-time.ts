/**
 * Parses and compares capture times. They are kept as text, so that this machine's time zone cannot
 * change them.
 */
import { type Properties, textsOf } from "./xmp.ts";

/**
 * The patterns for a date, a time and a zone. They accept both EXIF's form (`2024:06:15 10:30:00`)
 * and XMP's form (ISO 8601), because programs mix the two.
 */
const DATE = /(\d{4})[-:/.](\d\d)[-:/.](\d\d)/.source;
const TIME = /[T :](\d\d?):(\d\d)(?::(\d\d))?(?:\.\d+)?\s?([AP]M\b)? ?/.source;
const ZONE = /(Z|GMT|UTC?)?(?:([-+][01]\d)(?::?([0-5]\d))?)?/.source;
const DATE_AND_TIME = new RegExp(`^${DATE}(?:${TIME}${ZONE})?`, "i");
/**
 * The year of the oldest photograph. An earlier date is ignored, because it comes from a clock that
 * was not set.
 */
const FIRST_YEAR = 1826;

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
/**
 * Dates with the month in words: RFC 1123's `Wed, 2 Nov 2022 09:08`, C's `Wed Nov  2 09:08:07
 * 2022`, and `Nov 2, 2022 09:08`.
 */
const IN_WORDS = [
  /^(?:\w+,? )?(?<day>\d\d?) (?<month>[a-z]{3})[a-z]* (?<year>\d{4})(?<time>.*)/i,
  /^\w+ (?<month>[a-z]{3}) +(?<day>\d\d?)(?<time> \d\d:.*?) (?<year>\d{4})/i,
  /^(?:\w+,? )?(?<month>[a-z]{3})[a-z]* (?<day>\d\d?),? (?<year>\d{4}),?(?<time>.*)/i,
];

const padded = (value: number | string): string => String(value).padStart(2, "0");

function inNumbers(text: string): string {
  const parts = IN_WORDS.map((form) => form.exec(text)?.groups).find(Boolean);
  if (!parts) return text;
  const { year, month, day, time } = parts;
  return `${year}-${padded(MONTHS.indexOf(month.toLowerCase()) + 1)}-${padded(day)}${time}`;
}

/**
 * Converts a time to ISO 8601. The result ends in `Z` only if the source gives UTC and no local
 * time.
 */
export function toIso(text: string | undefined): string | undefined {
  const match = text && DATE_AND_TIME.exec(inNumbers(text.trim()));
  if (!match) return undefined;
  const [, year, month, day, hour, minute, second = "00", half, utc, zone, zoneMinutes] = match;
  const date = `${year}-${month}-${day}`;
  // Reject impossible dates, such as the zeros that a camera writes if its clock was never set.
  if (Number(year) < FIRST_YEAR || !new Date(date).toJSON()?.startsWith(date)) return undefined;
  if (!hour || Number(hour) > 23 || minute > "59" || second > "59") return date;
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : hour;
  const offset = zone ? `${zone}:${zoneMinutes ?? "00"}` : utc ? "Z" : "";
  return `${date}T${padded(hours)}:${minute}:${second}${offset}`;
}

const isSameMomentWithOffset = (utc: string, time: string | undefined): time is string =>
  utc.endsWith("Z") &&
  /[-+]\d\d:\d\d$/.test(time ?? "") &&
  Date.parse(utc) === Date.parse(`${time}`);

/**
 * Returns `time` if it is the same moment as `best` in more detail, such as with the hour or the
 * zone. Otherwise returns `best`.
 */
function fuller(best: string, time: string): string {
  if (time === `${best}Z` || best === `${time}Z`) return `${time.slice(0, 19)}+00:00`;
  return time.startsWith(best) || isSameMomentWithOffset(best, time) ? time : best;
}

/**
 * Chooses a capture time from the source's metadata `blocks`, which are listed most trusted first.
 * The time of digitising is used only if no block has an original time. `ofContainer` is the time
 * that the file format itself records, as a video does, and is the last resort.
 */
export function captureTime(blocks: Properties[], ofContainer?: string): string | undefined {
  const timesNamed = (...names: string[]): string[] =>
    blocks.flatMap((block) => names.flatMap((name) => toIso(textsOf(block.get(name))[0]) ?? []));
  const times = [
    ...timesNamed("exif:DateTimeOriginal", "photoshop:DateCreated"),
    ...timesNamed("exif:DateTimeDigitized", "xmp:CreateDate"),
  ];
  if (times.length === 0) return ofContainer;
  const best = times.reduce(fuller);
  return isSameMomentWithOffset(best, ofContainer) ? ofContainer : best;
}

/** Splits an ISO time into EXIF's form of the time, and the zone offset. */
export function toExifTime(iso: string): [time: string, offset: string] {
  const time = `${iso.slice(0, 10).replaceAll("-", ":")} ${iso.slice(11, 19)}`;
  return [time, iso.slice(19)];
}
