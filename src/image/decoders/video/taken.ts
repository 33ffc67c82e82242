/**
 * Finds when a clip was shot. The result ends in `Z` if only the UTC time is known. Otherwise it is
 * the local time.
 */
import { toIso } from "../../metadata/capture-time.ts";

/**
 * Whether a time is the zero of a clock that was never set: the first day of 1601, 1904 or 1970.
 */
export const isUnsetClock = (time: string): boolean => /^(1601|1904|1970)-01-01/.test(time);

/**
 * Returns a tag of the whole file, not of one track, from ffmpeg's log. Letter case is ignored,
 * because Matroska's tags are in capitals.
 */
const tagIn = (log: string, name: string): string | undefined =>
  new RegExp(`^ {4}${name} *: (.*)`, "im").exec(log.split(/^ {2}Duration:/m)[0])?.[1];

/**
 * Reads an AVCHD camcorder's clock from the "MDPM" data that ffmpeg logs for a key frame. Each
 * entry is a tag byte and four bytes of binary-coded decimal; tags 18 and 19 (hex) hold the time.
 */
function camcorderTime(log: string): string | undefined {
  const [, zone, year, month, day, hour, minute, second] =
    /User Data=4d44504d..(?:.{10})*?18(..)(\d{4})(\d\d)19(\d\d)(\d\d)(\d\d)(\d\d)/.exec(log) ?? [];
  if (!zone) return undefined;
  const bits = Number.parseInt(zone, 16);
  const hours = `${(bits >> 1) & 15}`.padStart(2, "0");
  // Leave out the UTC offset during daylight saving time, because manufacturers differ on whether
  // the stored zone includes the extra hour.
  const offset = bits & 0x40 ? "" : `${bits & 0x20 ? "-" : "+"}${hours}:${bits & 1 ? "30" : "00"}`;
  return `${year}-${month}-${day}T${hour}:${minute}:${second}${offset}`;
}

const ASF_FILE_PROPERTIES = Buffer.from("a1dcab8c47a9cf118ee400c00c205365", "hex");

/**
 * Reads a Windows Media file's creation time, which ffmpeg does not report. It is stored in tenths
 * of a microsecond since 1601.
 */
function asfTime(head: Buffer): string | undefined {
  const start = head.indexOf(ASF_FILE_PROPERTIES);
  if (start < 0 || start + 56 > head.length) return undefined;
  return new Date(Date.UTC(1601, 0) + Number(head.readBigUInt64LE(start + 48) / 10_000n)).toJSON();
}

function inZone(utc: string, zone: string | undefined): string {
  const [, sign, hours, minutes] = /^([+-])([01]\d):?([0-5]\d)/.exec(zone ?? "") ?? [];
  if (!sign) return utc;
  const local = Date.parse(utc) + Number(`${sign}1`) * (60 * Number(hours) + Number(minutes)) * 6e4;
  return `${new Date(local).toJSON().slice(0, 19)}${sign}${hours}:${minutes}`;
}

/**
 * Returns the clip's capture time in ISO 8601. `dateBox` is the text of a QuickTime date box, and
 * `asfHead` the first bytes of a Windows Media file.
 */
export function takenIn(log: string, dateBox?: string, asfHead?: Buffer): string | undefined {
  // These are in order of trust. The container's creation time is last, since an export resets it.
  const [best, ...others] = [
    ...["com.apple.quicktime.creationdate", "date_recorded", "date"].map((tag) => tagIn(log, tag)),
    dateBox,
    camcorderTime(log),
    tagIn(log, "creation(?:_time|date)") ?? (asfHead && asfTime(asfHead)),
  ]
    .flatMap((text) => toIso(text) ?? [])
    .filter((time) => !isUnsetClock(time));
  // If the best tag holds only a day, take the time of day from another tag with the same day.
  const taken = others.find((time) => time.startsWith(`${best}T`)) ?? best;
  return taken?.endsWith("Z") ? inZone(taken, tagIn(log, "com.samsung.android.utc_offset")) : taken;
}
