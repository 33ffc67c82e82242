/** When a clip was shot. A time that is known only in UTC ends in `Z`; any other is the local one. */
import { toIso } from "../../metadata/capture-time.ts";

/** A clock that was never set gives the start of 1601, 1904 or 1970. */
export const isUnsetClock = (time: string): boolean => /^(1601|1904|1970)-01-01/.test(time);

/** A tag of the file itself, and not of one of its streams. Matroska's are in capitals. */
const tagIn = (log: string, name: string): string | undefined =>
  new RegExp(`^ {4}${name} *: (.*)`, "im").exec(log.split(/^ {2}Duration:/m)[0])?.[1];

/** An AVCHD camcorder's clock, from the "MDPM" data of a key frame: tags of one byte and four of BCD. */
function camcorderTime(log: string): string | undefined {
  const [, zone, year, month, day, hour, minute, second] =
    /User Data=4d44504d..(?:.{10})*?18(..)(\d{4})(\d\d)19(\d\d)(\d\d)(\d\d)(\d\d)/.exec(log) ?? [];
  if (!zone) return undefined;
  const bits = Number.parseInt(zone, 16);
  const hours = `${(bits >> 1) & 15}`.padStart(2, "0");
  // With summer time on, makers differ on whether the zone includes it.
  const offset = bits & 0x40 ? "" : `${bits & 0x20 ? "-" : "+"}${hours}:${bits & 1 ? "30" : "00"}`;
  return `${year}-${month}-${day}T${hour}:${minute}:${second}${offset}`;
}

const ASF_FILE_PROPERTIES = Buffer.from("a1dcab8c47a9cf118ee400c00c205365", "hex");

/** In tenths of a microsecond since 1601. ffmpeg does not report it. */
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

/** `asfHead` is the start of a Windows Media file. */
export function takenIn(log: string, dateBox?: string, asfHead?: Buffer): string | undefined {
  // The container's own time comes last, since an export sets it anew.
  const [best, ...others] = [
    ...["com.apple.quicktime.creationdate", "date_recorded", "date"].map((tag) => tagIn(log, tag)),
    dateBox,
    camcorderTime(log),
    tagIn(log, "creation(?:_time|date)") ?? (asfHead && asfTime(asfHead)),
  ]
    .flatMap((text) => toIso(text) ?? [])
    .filter((time) => !isUnsetClock(time));
  // A tag may hold only the day.
  const taken = others.find((time) => time.startsWith(`${best}T`)) ?? best;
  return taken?.endsWith("Z") ? inZone(taken, tagIn(log, "com.samsung.android.utc_offset")) : taken;
}
