/**
 * Parses ffmpeg's log for a clip's tracks, the format of the decoded frame, and causes of failure.
 */
import { ThumbsError } from "../../../basics/errors.ts";
import { corrupt } from "../damage.ts";
import type { FrameFormat, Signal } from "../planes/frame.ts";

export interface FrameInfo extends FrameFormat {
  signal: Signal;
  /** A pixel's width divided by its height. */
  pixelAspect: number;
  /** The frame's odd and even lines were shot at different moments. */
  isInterlaced: boolean;
  /**
   * Whether the frame's data has an alpha plane after the colour planes. The alpha plane has the
   * same size as the first colour plane.
   */
  hasAlpha: boolean;
}

/** A video stream of a clip, as ffmpeg lists it. */
export interface VideoTrack {
  /** Its index among all the clip's streams. */
  index: number;
  /** ffmpeg's name for its codec, such as `h264`. */
  codec: string;
  /** Its lines of the log, with its tags and side data. */
  text: string;
}

/** Lists a clip's video tracks in the file's order, leaving out cover art. */
export function tracksIn(log: string): VideoTrack[] {
  const listing = /^ {2}Duration:.*\n((?: .*\n)*)/m.exec(log.replaceAll("\r", ""))?.[1] ?? "";
  return listing.split(/^ {2,4}(?=Stream #0:)/m).flatMap((text) => {
    const [line, index, codec] = /^Stream #0:(\d+)\S* Video: (\w+).*/.exec(text) ?? [];
    return line && !line.includes("(attached pic)") ? { index: Number(index), codec, text } : [];
  });
}

/** Whether the file marks this track as the one to play. */
export const isDefault = ({ text }: VideoTrack): boolean => /^.* \(default\)/.test(text);

/**
 * Returns the name of the decoder that keeps a WebM track's alpha, or undefined if the track needs
 * no special decoder. ffmpeg's own VP8 and VP9 decoders drop the alpha.
 */
export function alphaDecoderFor({ codec, text }: VideoTrack): string | undefined {
  if (!/^ +alpha_mode *: 1/im.test(text)) return undefined;
  return { vp8: "libvpx", vp9: "libvpx-vp9" }[codec];
}

/** The pixel formats that we read. ffmpeg converts any other format to the nearest of these. */
export const PIXEL_FORMATS = ["420", "422", "444"]
  .flatMap((chroma) => [`yuv${chroma}p`, `yuva${chroma}p`])
  .concat("gbrp", "gbrap")
  .flatMap((name) => [name, `${name}10le`])
  .concat("yuvj420p", "yuvj422p", "yuvj444p");

type Codes = Record<string, number | undefined>;
// These tables map ffmpeg's colour names to the numbers of ITU-T H.273. Primaries and transfer
// curves that are not listed are treated as sRGB's.
const PRIMARIES: Codes = { bt470m: 4, film: 8, bt2020: 9, smpte431: 11, smpte432: 12 };
const TRANSFERS: Codes = { linear: 8, smpte2084: 16, "arib-std-b67": 18 };
// biome-ignore format: a table
const MATRICES: Codes = {
  bt709: 1, fcc: 4, bt470bg: 5, smpte170m: 6, smpte240m: 7, ycgco: 8, bt2020nc: 9, bt2020c: 10,
  "chroma-derived-nc": 12, ictcp: 14,
};

/**
 * Matches the log line of a track that the container marks as interlaced. H.264, HEVC and the other
 * MPEG codecs never match. They flag each interlaced frame, and those flags are more reliable than
 * the container's.
 */
const STREAM_OF_FIELDS = /^.*: Video: (?!h264|hevc|mpeg).*\b(top|bottom) (coded )?first/;
/**
 * The lowest pixel aspect ratio that any video standard uses for a whole frame. A field holds only
 * every other line of an interlaced frame. If a field states a ratio below this limit, the ratio
 * already makes up for the missing lines, so it is used unchanged.
 */
const MIN_FRAME_PIXEL_ASPECT = 0.8;

/**
 * Returns the pixel aspect ratio at which to show a single field. A field holds only every other
 * line of a frame, but it usually states the whole frame's ratio, so its pixels must be made twice
 * as tall.
 */
function pixelAspectOfField(stated: number, isTurned: boolean): number {
  const own = isTurned ? 1 / stated : stated;
  if (own < MIN_FRAME_PIXEL_ASPECT) return stated;
  return isTurned ? stated * 2 : stated / 2;
}

/**
 * Returns the format of the first frame that ffmpeg's `showinfo` filter logged, if there is one.
 */
export function frameInfoIn(log: string, track: VideoTrack): FrameInfo | undefined {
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
  const hasFields = line[6] === "T" || line[6] === "B";
  // HEVC stores each field (the odd or the even lines of an interlaced frame) as a separate
  // picture. ffmpeg does not combine the two fields, so we get only one of them. That picture needs
  // its pixel aspect ratio corrected instead of being deinterlaced.
  const isOneField = hasFields && track.codec === "hevc";
  const pixelAspect = sarX / sarY || 1;
  // If a clip states no colour matrix, players assume BT.709 for HD and BT.601 for smaller sizes.
  const usual = Math.min(width, height) > 576 || Math.max(width, height) >= 1280 ? 1 : 6;
  return {
    width,
    height,
    chroma: isRgb ? "444" : (name.replace(/^yuv[ja]?/, "").slice(0, 3) as FrameFormat["chroma"]),
    depth: name.endsWith("10le") ? 10 : 8,
    pixelAspect: isOneField ? pixelAspectOfField(pixelAspect, isOnItsSide(track)) : pixelAspect,
    isInterlaced: !isOneField && (hasFields || STREAM_OF_FIELDS.test(track.text)),
    hasAlpha: /^(yuv|gbr)a/.test(name),
    signal: {
      primaries: PRIMARIES[primaries] ?? 1,
      transfer: TRANSFERS[transfer] ?? 1,
      matrix: isRgb ? 0 : (MATRICES[matrix] ?? (name.startsWith("yuvj") ? 6 : usual)),
      isFullRange: isRgb || name.startsWith("yuvj") || range === "pc",
    },
  };
}

/**
 * Returns the clip's stated length in seconds, or undefined if it states none, as with a recording
 * that was streamed to disk.
 */
export function durationIn(log: string): number | undefined {
  const parts = /^ {2}Duration: (\d+):(\d+):([\d.]+)/m.exec(log)?.slice(1);
  return parts?.reduce((sum, part) => 60 * sum + Number(part), 0);
}

/** Whether the track is marked as rotated by 90 degrees, which ffmpeg applies to its frames. */
export const isOnItsSide = ({ text }: VideoTrack): boolean =>
  /rotation of -?90\.00 degrees/.test(text);

/**
 * Whether the track is Dolby Vision profile 5. That profile uses a colour space of its own, so its
 * frames would come out purple and green.
 */
export const isDolbyVisionOnly = ({ text }: VideoTrack): boolean =>
  /^ +DOVI configuration record: .* profile: 5,/m.test(text);

/** Whether the reader of a Windows Media file had to skip damaged packets. */
export const hasLostPackets = (log: string): boolean =>
  /^\[asf .*(incomplete packet|invalid|bad header)/im.test(log);

export const lacksAlphaDecoder = (log: string): boolean => /Unknown decoder 'libvpx/.test(log);

export const exceedsMaxPixels = (log: string): boolean =>
  /exceeds specified max pixel count/.test(log);

/** Returns the error that explains why a run of ffmpeg gave no frame. */
export function failureIn(log: string, track?: VideoTrack): ThumbsError {
  if (/matches no streams/.test(log))
    return new ThumbsError("NOT_AN_IMAGE", "not an image: it has no video track");
  if (/moov atom not found|partial file|File ended prematurely/.test(log))
    return new ThumbsError(
      "TRUNCATED",
      "the file is truncated: its index or its frames are missing; copy or download it again",
    );
  if (lacksAlphaDecoder(log))
    return new ThumbsError(
      "UNSUPPORTED",
      "the clip is transparent, and this ffmpeg lacks libvpx, which reads the transparency; install a full build of ffmpeg",
    );
  if (/Decoder \(codec .*\) not found|no decoder found/.test(log)) {
    const codec = /: Video: ([^,]+)/.exec(track?.text ?? log)?.[1] ?? "unknown";
    return new ThumbsError(
      "UNSUPPORTED",
      `ffmpeg has no decoder for its video, which is ${codec}; install a newer or fuller build of ffmpeg`,
    );
  }
  if (track && frameInfoIn(log, track)) return corrupt("video");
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
    ? new ThumbsError(
        "CORRUPT",
        `the clip is damaged, and ffmpeg could not decode any frame${detail}`,
      )
    : new ThumbsError(
        "UNSUPPORTED",
        `ffmpeg is too old or does not run${detail}; install version 4.3 or later`,
      );
}
