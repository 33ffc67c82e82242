/** HEVC through ffmpeg. It takes a third as long to start as to decode a photo, so it is kept. */
import { awakeTimeout } from "../../../basics/timer.ts";
import { Ffmpeg } from "../ffmpeg.ts";
import { idleChildren } from "../idle-children.ts";
import { frameBytes, planesIn } from "../planes/frame.ts";
import type { Stream } from "./hevc.ts";

const FLAGS = [
  "-v error -xerror -err_detect explode -threads 1 -flags +unaligned",
  // This does nothing, but stops versions before 4.0, which would skip only one of the filters.
  "-extra_hw_frames 0",
  // Otherwise later photos would be converted to the range and matrix of the first.
  "-reinit_filter 0",
  // Probing would wait for frames that come only with the next photo.
  "-protocol_whitelist pipe -f hevc -probesize 32 -analyzeduration 0 -fpsprobesize 0 -i pipe:0",
  "-threads 1 -filter_threads 1 -flush_packets 1 -avioflags direct -f rawvideo pipe:1",
].flatMap((line) => line.split(" "));

const START_CODE = Buffer.from([0, 0, 0, 1]);
/** An access unit delimiter: the parser passes a picture on only when the next has begun. */
const DELIMITER = Buffer.from([0, 0, 0, 1, 35 << 1, 1, 0x10, 0, 0, 0]);

/** Says whether ffmpeg gave every frame. */
export async function decodePiped(
  path: string,
  stream: Stream,
  signal: AbortSignal,
): Promise<boolean> {
  const { format, frames } = stream;
  const flags = ["-skip_loop_filter", stream.skipsFilters ? "all" : "none", ...FLAGS];
  const kind = [
    path,
    stream.skipsFilters,
    format.width,
    format.height,
    format.chroma,
    format.depth,
  ].join();
  const ffmpeg = idleChildren.take(kind) ?? new Ffmpeg(path, flags);
  // A stuck one has to leave the embedded decoder time for the job.
  const patience = Math.min(
    5000 + (format.width * format.height) / 1000,
    (stream.timeout * 1000) / 3,
  );
  const watch = () => awakeTimeout(() => ffmpeg.stop(), patience);
  let unwatch = watch();
  let isSound = false;
  try {
    const units = frames.flatMap(({ units }) => [
      ...units.flatMap((unit) => [START_CODE, unit]),
      DELIMITER,
    ]);
    ffmpeg.input.write(Buffer.concat(units));
    if (format.reorders) ffmpeg.input.end();
    const bytes = Buffer.allocUnsafe(frameBytes(format));
    const planes = planesIn(bytes, format);
    for (const index of frames.keys()) {
      if (!(await ffmpeg.read(bytes))) return false;
      unwatch();
      signal.throwIfAborted();
      unwatch = watch();
      stream.onFrame(planes, index);
    }
    isSound = true;
    return true;
  } finally {
    unwatch();
    if (isSound && !format.reorders) await idleChildren.keep(kind, ffmpeg);
    else await ffmpeg.stop();
  }
}
