/** HEVC through ffmpeg. It takes a third as long to start as to decode a photo, so it is kept. */
import { awakeTimeout } from "../../../basics/timer.ts";
import type { Dimensions } from "../../../plan/geometry.ts";
import { Ffmpeg } from "../ffmpeg.ts";
import { idleChildren } from "../idle-children.ts";
import { frameBytes, planesIn } from "../planes/frame.ts";
import type { Stream } from "./units.ts";

const INPUT_FLAGS = [
  "-v error -xerror -err_detect explode -threads 1 -flags +unaligned",
  // This does nothing, but stops versions before 4.0, which would skip only one of the filters.
  "-extra_hw_frames 0",
  // Otherwise later photos would be converted to the range and matrix of the first.
  "-reinit_filter 0",
  // The streams' own timing means nothing, and differs from photo to photo.
  "-r 25",
  // Probing would wait for frames that come only with the next photo.
  "-protocol_whitelist pipe -f hevc -probesize 32 -analyzeduration 0 -fpsprobesize 0 -i pipe:0",
].join(" ");
/** YUV4MPEG marks each frame, so that stray output cannot pass for pixels. */
const OUTPUT_FLAGS =
  "-threads 1 -filter_threads 1 -flush_packets 1 -strict -1 -f yuv4mpegpipe pipe:1";

/**
 * Without this option ffmpeg may repeat a frame to keep a steady rate, and one photo's tile would be
 * taken for the next one's. It was renamed in version 5.1.
 */
const SYNC_OPTIONS = ["-fps_mode", "-vsync"];
/** The one that each program has accepted. */
const syncOptions = new Map<string, string>();

const START_CODE = Buffer.from([0, 0, 0, 1]);
/**
 * A grey picture of 16×16 that is marked as not for output. The change of size makes ffmpeg take
 * zeroed memory for the next tile, so one that stops short shows it, and shows no earlier photo.
 */
const SPACER = [
  "40010c01ffff0408000003009fa800000300001eba0240", // video parameters
  "4201010408000003009fa800000300001ea0884596eaaf0b20", // sequence parameters
  "4401d1718112", // picture parameters, with output_flag_present_flag
  "2801ac7cd536df", // an IDR slice, without pic_output_flag
].map((unit) => Buffer.from(unit, "hex"));
/** An access unit delimiter: the parser passes a picture on only when the next has begun. */
const DELIMITER = Buffer.from([0, 0, 0, 1, 35 << 1, 1, 0x10, 0, 0, 0]);

/** A line comes before each frame, and one more before a process's first. */
async function readFrameMark(ffmpeg: Ffmpeg, { width, height }: Dimensions): Promise<boolean> {
  const line = await ffmpeg.readLine();
  const isHeader = line.startsWith(`YUV4MPEG2 W${width} H${height} `);
  return (isHeader ? await ffmpeg.readLine() : line) === "FRAME";
}

/** Says whether ffmpeg gave every frame. */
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
  // A stuck one has to leave the embedded decoder time for the job.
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
    // Only the end of the input is sure to bring out frames that it holds back.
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
