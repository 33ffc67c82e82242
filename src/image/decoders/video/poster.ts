/** Picks a clip's poster: its first frame, or a later one if that is black or damaged. */
import { resolve } from "node:path";
import { Ffmpeg } from "../ffmpeg.ts";
import { frameBytes, isUnpainted, type Plane, planesIn } from "../planes/frame.ts";
import { durationIn, exceedsMaxPixels, type FrameInfo, frameInfoIn, PIXEL_FORMATS } from "./log.ts";

export interface Clip {
  ffmpeg: string;
  path: string;
  demuxer: string;
  maxPixels: number;
  signal: AbortSignal;
}

export interface Frame extends FrameInfo {
  planes: Plane[];
  /** Its mean luma, from 0 to 1. */
  brightness: number;
}

/** A dim opening frame is kept. Once it has faded in from black, a clip can be expected to do better. */
const [DIM, LIT] = [0.1, 0.2];
/** Where else to look: as shares of the clip's length, or in seconds where that is unknown. */
const LATER_SHARES = [0.1, 0.3, 0.6, 0.9];
const LATER_SECONDS = [1, 3, 10, 30];
const SAMPLES_PER_SIDE = 64;

const flags = (text: string): string[] => text.split(" ");

function argumentsFor({ path, demuxer, maxPixels }: Clip, seek: string[]): string[] {
  return [
    ...flags(`-v info -xerror -threads 1 -max_pixels ${Math.min(maxPixels, 2 ** 31 - 1)}`),
    // Left to choose, ffmpeg would follow a playlist, whatever it is called, to any file or URL.
    ...flags(`-protocol_whitelist file -format_whitelist ${demuxer} -f ${demuxer}`),
    ...(demuxer === "mov" ? flags("-enable_drefs 0") : []),
    // Probing would decode the first frames, and then they would be decoded again.
    ...flags("-probesize 32"),
    ...seek,
    ...["-i", `file:${resolve(path)}`],
    ...flags(`-map 0:V:0 -frames:v 1 -vf format=${PIXEL_FORMATS.join("|")},showinfo=checksum=0`),
    ...flags("-threads 1 -filter_threads 1 -f rawvideo pipe:1"),
  ];
}

function brightnessOf([luma]: Plane[], { depth, signal }: FrameInfo): number {
  const at = (step: number, length: number): number =>
    Math.floor(((step + 0.5) * length) / SAMPLES_PER_SIDE);
  let sum = 0;
  for (let y = 0; y < SAMPLES_PER_SIDE; y++) {
    for (let x = 0; x < SAMPLES_PER_SIDE; x++)
      sum += luma.data[at(y, luma.height) * luma.stride + at(x, luma.width)];
  }
  const mean = sum / SAMPLES_PER_SIDE ** 2 / 2 ** (depth - 8);
  return signal.isFullRange ? mean / 255 : (mean - 16) / 219;
}

async function grab(clip: Clip, seek: string[]): Promise<{ log: string; frame?: Frame }> {
  const ffmpeg = new Ffmpeg(clip.ffmpeg, argumentsFor(clip, seek));
  const stop = (): Promise<void> => ffmpeg.stop();
  clip.signal.addEventListener("abort", stop);
  try {
    const { output, log } = await ffmpeg.toEnd();
    clip.signal.throwIfAborted();
    const info = frameInfoIn(log);
    if (!info || output.length !== frameBytes(info)) return { log };
    const planes = planesIn(output, info);
    // Once it is upright, the part that was decoded last can be in any corner.
    const isUnfinished = [0, info.width - 1].some((x) =>
      [0, info.height - 1].some((y) => isUnpainted(planes, info, info.signal, x, y)),
    );
    if (isUnfinished) return { log };
    return { log, frame: { ...info, planes, brightness: brightnessOf(planes, info) } };
  } finally {
    clip.signal.removeEventListener("abort", stop);
    await stop();
  }
}

async function frameFrom(
  clip: Clip,
  seconds: number,
  isDamaged: boolean,
): Promise<Frame | undefined> {
  const seek = ["-ss", seconds.toFixed(3)];
  // The next key frame needs no others decoded, but a short clip may have only its first.
  const { frame } = await grab(clip, [...seek, ...flags("-skip_frame nokey")]);
  // Any other frame could inherit the damage.
  return frame || isDamaged ? frame : (await grab(clip, seek)).frame;
}

/** The log is that of the first run. */
export async function posterOf(clip: Clip): Promise<{ log: string; frame?: Frame }> {
  const first = await grab(clip, []);
  let { frame: best, log } = first;
  const isHopeless = !best && (exceedsMaxPixels(log) || !/^Stream mapping:/m.test(log));
  if (isHopeless || (best && best.brightness >= DIM)) return first;
  const duration = durationIn(log);
  for (const seconds of duration ? LATER_SHARES.map((share) => share * duration) : LATER_SECONDS) {
    const frame = await frameFrom(clip, seconds, !first.frame);
    if (frame && (!best || frame.brightness > best.brightness)) best = frame;
    if (best && best.brightness >= LIT) break;
  }
  return { log, frame: best };
}
