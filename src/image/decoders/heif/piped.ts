/**
 * Decodes HEVC tiles by piping them through ffmpeg. Starting ffmpeg takes a third as long as
 * decoding a photo, so the process is kept for the next photo.
 */
import { awakeTimeout } from "../../../basics/timer.ts";
import type { Dimensions } from "../../../plan/geometry.ts";
import { Ffmpeg } from "../ffmpeg.ts";
import { idleChildren } from "../idle-children.ts";
import { frameBytes, planesIn } from "../planes/frame.ts";
import type { Stream } from "./units.ts";

const INPUT_FLAGS = [
  "-v error -xerror -err_detect explode -threads 1 -flags +unaligned",
  // This flag only serves to make ffmpeg versions before 4.0 fail, since they do not know it. Those
  // versions must not be used, because their -skip_loop_filter skips only one of HEVC's two
  // smoothing filters.
  "-extra_hw_frames 0",
  // Without this flag, later photos would be converted to the first photo's range and matrix.
  "-reinit_filter 0",
  // Force one frame rate, since the rate that a photo states is meaningless and varies.
  "-r 25",
  // Turn off probing, which would wait for more frames than one photo has.
  "-protocol_whitelist pipe -f hevc -probesize 32 -analyzeduration 0 -fpsprobesize 0 -i pipe:0",
].join(" ");
/**
 * The output format is YUV4MPEG, which puts a "FRAME" line before each frame, so that stray output
 * cannot be mistaken for pixels.
 */
const OUTPUT_FLAGS =
  "-threads 1 -filter_threads 1 -flush_packets 1 -strict -1 -f yuv4mpegpipe pipe:1";

/**
 * Two names for the option that stops ffmpeg from repeating frames to keep a steady rate. It is
 * `-fps_mode` since ffmpeg 5.1, and `-vsync` before. Without the option, a repeated tile would be
 * mistaken for a tile of the next photo.
 */
const SYNC_OPTIONS = ["-fps_mode", "-vsync"];
/** Maps the path of each ffmpeg program to the name in `SYNC_OPTIONS` that it accepts. */
const syncOptions = new Map<string, string>();

const START_CODE = Buffer.from([0, 0, 0, 1]);
/**
 * A tiny HEVC picture that is sent after each tile, so that a truncated tile can be detected. It is
 * marked so that ffmpeg does not output it. Because its size differs from the tile's, ffmpeg
 * allocates zeroed memory for the next tile. A truncated tile then ends in zeros, rather than in
 * the pixels of an earlier photo.
 */
const SPACER = [
  "40010c01ffff0408000003009fa800000300001eba0240", // video parameters
  "4201010408000003009fa800000300001ea0884596eaaf0b20", // sequence parameters
  "4401d1718112", // picture parameters, with output_flag_present_flag
  "2801ac7cd536df", // an IDR slice, without pic_output_flag
].map((unit) => Buffer.from(unit, "hex"));
/**
 * An HEVC access unit delimiter, which announces a new picture. It is sent after each tile's data,
 * because ffmpeg holds back a picture until it sees the next one begin.
 */
const DELIMITER = Buffer.from([0, 0, 0, 1, 35 << 1, 1, 0x10, 0, 0, 0]);

/**
 * Reads the "FRAME" line that precedes each frame. A new process first writes a header line, which
 * is skipped. Returns false if ffmpeg wrote anything else.
 */
async function readFrameMark(ffmpeg: Ffmpeg, { width, height }: Dimensions): Promise<boolean> {
  const line = await ffmpeg.readLine();
  const isHeader = line.startsWith(`YUV4MPEG2 W${width} H${height} `);
  return (isHeader ? await ffmpeg.readLine() : line) === "FRAME";
}

/** Decodes a stream with the ffmpeg program at `path`. Returns whether it gave every frame. */
export async function decodePiped(
  path: string,
  stream: Stream,
  signal: AbortSignal,
): Promise<boolean> {
  const known = syncOptions.get(path);
  for (const option of known ? [known] : SYNC_OPTIONS) {
    const skip = stream.skipsFilters ? "all" : "none";
    const flags = `-skip_loop_filter ${skip} ${INPUT_FLAGS} ${option} passthrough ${OUTPUT_FLAGS}`;
    if (!(await decodeWith([path, ...flags.split(" ")], stream, signal))) continue;
    syncOptions.set(path, option);
    return true;
  }
  return false;
}

async function decodeWith(
  [path, ...flags]: string[],
  stream: Stream,
  signal: AbortSignal,
): Promise<boolean> {
  const { format, frames } = stream;
  const { width, height, chroma, depth, reorders } = format;
  const kind = [path, flags, width, height, chroma, depth, reorders].join();
  const ffmpeg = idleChildren.take(kind) ?? new Ffmpeg(path, flags);
  // Give up on a stuck ffmpeg early enough for the embedded decoder to finish within the timeout.
  const patience = Math.min(5000 + (width * height) / 1000, (stream.timeout * 1000) / 4);
  const watch = () => awakeTimeout(() => ffmpeg.stop(), patience);
  let unwatch = watch();
  let isSound = false;
  try {
    const units = frames.flatMap(({ units }) => [
      ...[...units, ...SPACER].flatMap((unit) => [START_CODE, unit]),
      DELIMITER,
    ]);
    ffmpeg.input.write(Buffer.concat(units));
    // If the stream may reorder frames, ffmpeg releases the last ones only when its input ends.
    if (reorders) ffmpeg.input.end();
    const bytes = Buffer.allocUnsafe(frameBytes(format));
    const planes = planesIn(bytes, format);
    for (const index of frames.keys()) {
      if (!((await readFrameMark(ffmpeg, format)) && (await ffmpeg.read(bytes)))) return false;
      unwatch();
      signal.throwIfAborted();
      unwatch = watch();
      stream.onFrame(planes, index);
    }
    isSound = true;
    return true;
  } finally {
    unwatch();
    if (isSound && !reorders) await idleChildren.keep(kind, ffmpeg);
    else await ffmpeg.stop();
  }
}
