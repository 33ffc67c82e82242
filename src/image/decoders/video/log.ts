/** What ffmpeg's log says of a clip, and of the frame that its `showinfo` filter saw first. */
import { ThumbsError } from "../../../basics/errors.ts";
import { corrupt } from "../damage.ts";
import type { FrameFormat, Signal } from "../planes/frame.ts";

export interface FrameInfo extends FrameFormat {
  signal: Signal;
  /** A pixel's width over its height. */
  pixelAspect: number;
  isInterlaced: boolean;
}

/** ffmpeg converts any other to the nearest of these. */
export const PIXEL_FORMATS = ["420", "422", "444"]
  .flatMap((chroma) => [`yuv${chroma}p`, `yuvj${chroma}p`, `yuv${chroma}p10le`])
  .concat("gbrp", "gbrp10le");

type Codes = Record<string, number | undefined>;
// ffmpeg's names for the code points of ITU-T H.273. The ones left out are shown as sRGB.
const PRIMARIES: Codes = { bt470m: 4, film: 8, bt2020: 9, smpte431: 11, smpte432: 12 };
const TRANSFERS: Codes = { linear: 8, smpte2084: 16, "arib-std-b67": 18 };
// biome-ignore format: a table
const MATRICES: Codes = {
  bt709: 1, fcc: 4, bt470bg: 5, smpte170m: 6, smpte240m: 7, ycgco: 8, bt2020nc: 9, bt2020c: 10,
  "chroma-derived-nc": 12, ictcp: 14,
};

/** MPEG's codecs mark each frame. For others, often only the container knows of the fields. */
const STREAM_OF_FIELDS = /Stream #.*: Video: (?!h264|hevc|mpeg).*\b(top|bottom) (coded )?first/;

export function frameInfoIn(log: string): FrameInfo | undefined {
  const line =
    /\[Parsed_showinfo.*\] n: *0 .* fmt:(\w+) .*sar:(\d+)\/(\d+) s:(\d+)x(\d+) (?:i:(\w))?/.exec(
      log,
    );
  if (!line || !PIXEL_FORMATS.includes(line[1])) return undefined;
  const [sarX, sarY, width, height] = line.slice(2).map(Number);
  const name = line[1];
  const [, range, matrix, primaries, transfer] =
    /color_range:(\S+) color_space:(\S+) color_primaries:(\S+) color_trc:(\S+)/.exec(
      log.slice(line.index),
    ) ?? [];
  const isRgb = name.startsWith("gbr");
  // Players take a clip that says nothing for BT.709 if it is HD, and for BT.601 if not.
  const usual = Math.min(width, height) > 576 || Math.max(width, height) >= 1280 ? 1 : 6;
  return {
    width,
    height,
    chroma: isRgb ? "444" : (name.replace(/^yuvj?/, "").slice(0, 3) as FrameFormat["chroma"]),
    depth: name.endsWith("10le") ? 10 : 8,
    pixelAspect: sarX / sarY,
    isInterlaced: line[6] === "T" || line[6] === "B" || STREAM_OF_FIELDS.test(log),
    signal: {
      primaries: PRIMARIES[primaries] ?? 1,
      transfer: TRANSFERS[transfer] ?? 1,
      matrix: isRgb ? 0 : (MATRICES[matrix] ?? (name.startsWith("yuvj") ? 6 : usual)),
      isFullRange: isRgb || name.startsWith("yuvj") || range === "pc",
    },
  };
}

/** In seconds. A recording that was streamed to disk has none. */
export function durationIn(log: string): number | undefined {
  const parts = /^ {2}Duration: (\d+):(\d+):([\d.]+)/m.exec(log)?.slice(1);
  return parts?.reduce((sum, part) => 60 * sum + Number(part), 0);
}

/** Whether ffmpeg has turned its frames by a quarter. */
export const isOnItsSide = (log: string): boolean => /rotation of -?90\.00 degrees/.test(log);

/** Its base layer is not in any of H.273's colour spaces, and would come out purple and green. */
export const isDolbyVisionOnly = (log: string): boolean =>
  /^ +DOVI configuration record: .* profile: 5,/m.test(log);

export const exceedsMaxPixels = (log: string): boolean =>
  /exceeds specified max pixel count/.test(log);

/** Why a run gave no frame. */
export function failureIn(log: string): ThumbsError {
  if (/matches no streams/.test(log))
    return new ThumbsError("NOT_AN_IMAGE", "not an image: it has no video track");
  if (/moov atom not found|partial file|File ended prematurely/.test(log))
    return new ThumbsError(
      "TRUNCATED",
      "the file is truncated: its index or its frames are missing",
    );
  if (/Decoder \(codec .*\) not found|no decoder found/.test(log)) {
    const codec = /Stream #.*: Video: ([^,]+)/.exec(log)?.[1] ?? "unknown";
    return new ThumbsError("UNSUPPORTED", `ffmpeg has no decoder for its video, which is ${codec}`);
  }
  if (frameInfoIn(log)) return corrupt("video");
  const complaint = /^.*(error|invalid|corrupt|unrecognized|not found|denied).*$/im.exec(
    log.replace(/^ .*\n/gm, ""),
  )?.[0];
  const reason = complaint
    ?.replace(/^(\[.*?\] |file:.*: )+/, "")
    .trim()
    .slice(0, 200);
  const detail = reason ? `: ${reason}` : "";
  const hasReadIt = /^Input #0|Invalid data|^\[(mov|matroska|avi|asf|flv|mpeg)/m.test(log);
  return hasReadIt
    ? new ThumbsError("CORRUPT", `ffmpeg gave no frame of it${detail}`)
    : new ThumbsError("UNSUPPORTED", `ffmpeg is too old or does not run${detail}`);
}
