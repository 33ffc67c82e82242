/** Picks a clip's poster: its first frame, or a later one if that is blank or damaged. */
import { resolve } from "node:path";
import { Ffmpeg } from "../ffmpeg.ts";
import { frameBytes, isUnpainted, planesIn } from "../planes/frame.ts";
import { deinterlace, type Frame, type Look, lookOf } from "./frame.ts";
import { durationIn, exceedsMaxPixels, frameInfoIn, isOnItsSide, PIXEL_FORMATS } from "./log.ts";
import type { Demuxer } from "./sniff.ts";

export interface Clip {
  ffmpeg: string;
  path: string;
  demuxer: Demuxer;
  maxPixels: number;
  signal: AbortSignal;
}

interface Grab {
  log: string;
  frame?: Frame & Look;
}

/** Which frame to take: ffmpeg's flags for its input, and a condition for its `select` filter. */
interface Choice {
  input?: string;
  select?: string;
}

/** A frame is blank below either. The second is about a sensor's noise. */
const [MIN_BRIGHTNESS, MIN_CONTRAST] = [0.1, 0.02];
/** A frame must have this many times the contrast of an earlier one to take its place. */
const CLEARLY_MORE = 1.05;
/**
 * Where else to look: as shares of the clip's length, or in seconds where that is unknown. The
 * middle comes first, as it is furthest from any fade.
 */
const LATER_SHARES = [0.5, 0.7, 0.9, 0.2];
const LATER_SECONDS = [3, 10, 30, 1];

/** These have no index, so they can begin, and a seek can land, between two key frames. */
const hasNoIndex = (demuxer: Demuxer): boolean => demuxer.startsWith("mpeg");
/** The others name their streams only as the packets come. */
const LISTS_ITS_STREAMS: Demuxer[] = ["mov", "matroska", "avi", "asf"];

const flags = (text = ""): string[] => text.split(" ").filter(Boolean);

function argumentsFor({ path, demuxer, maxPixels }: Clip, { input, select }: Choice): string[] {
  const filters = [
    ...(select ? [`select='${select}'`] : []),
    `format=${PIXEL_FORMATS.join("|")}`,
    "showinfo=checksum=0",
  ];
  return [
    ...flags(`-v info -xerror -threads 1 -max_pixels ${Math.min(maxPixels, 2 ** 31 - 1)}`),
    // Left to choose, ffmpeg would follow a playlist, whatever it is called, to any file or URL.
    ...flags(`-protocol_whitelist file -format_whitelist ${demuxer} -f ${demuxer}`),
    ...(demuxer === "mov" ? flags("-enable_drefs 0") : []),
    // Probing would decode the first frames, and then they would be decoded again.
    ...(LISTS_ITS_STREAMS.includes(demuxer) ? flags("-probesize 32") : []),
    ...flags(input),
    ...["-i", `file:${resolve(path)}`],
    ...flags(`-map 0:V:0 -frames:v 1 -vf ${filters.join(",")}`),
    ...flags("-threads 1 -filter_threads 1 -f rawvideo pipe:1"),
  ];
}

async function grab(clip: Clip, choice: Choice): Promise<Grab> {
  const ffmpeg = new Ffmpeg(clip.ffmpeg, argumentsFor(clip, choice));
  const stop = (): Promise<void> => ffmpeg.stop();
  clip.signal.addEventListener("abort", stop);
  try {
    const { output, log } = await ffmpeg.toEnd();
    clip.signal.throwIfAborted();
    const info = frameInfoIn(log);
    if (!info || output.length !== frameBytes(info)) return { log };
    const frame = { ...info, planes: planesIn(output, info) };
    // Once it is upright, the part that was decoded last can be in any corner.
    const isUnfinished = [0, info.width - 1].some((x) =>
      [0, info.height - 1].some((y) => isUnpainted(frame.planes, info, info.signal, x, y)),
    );
    if (isUnfinished) return { log };
    if (info.isInterlaced) deinterlace(frame, isOnItsSide(log));
    return { log, frame: { ...frame, ...lookOf(frame) } };
  } finally {
    clip.signal.removeEventListener("abort", stop);
    await stop();
  }
}

async function frameFrom(clip: Clip, seconds: number, isDamaged: boolean): Promise<Grab["frame"]> {
  const time = seconds.toFixed(3);
  // The next key frame needs no others decoded, but a short clip may have only its first.
  const { frame } = await grab(clip, { input: `-ss ${time} -skip_frame nokey` });
  // Any other frame could inherit the damage.
  if (frame || isDamaged) return frame;
  const exactly = hasNoIndex(clip.demuxer)
    ? { select: `gte(t,${time})` }
    : { input: `-ss ${time}` };
  return (await grab(clip, exactly)).frame;
}

/** From 0 to 3. A night scene is a better poster than a flash of white. */
const gradeOf = ({ brightness, contrast }: Look): number =>
  2 * Number(contrast >= MIN_CONTRAST) + Number(brightness >= MIN_BRIGHTNESS);

const isBlank = (look: Look): boolean => gradeOf(look) < 3;

const isBetter = (look: Look, than: Look): boolean =>
  (gradeOf(look) - gradeOf(than) || look.contrast - CLEARLY_MORE * than.contrast) > 0;

/** The log is that of the first run. */
export async function posterOf(clip: Clip): Promise<Grab> {
  const first = await grab(clip, hasNoIndex(clip.demuxer) ? { select: "eq(pict_type,I)" } : {});
  let { frame: best, log } = first;
  const isHopeless = !best && (exceedsMaxPixels(log) || !/^Stream mapping:/m.test(log));
  if (isHopeless || (best && !isBlank(best))) return first;
  const duration = durationIn(log);
  for (const seconds of duration ? LATER_SHARES.map((share) => share * duration) : LATER_SECONDS) {
    const frame = await frameFrom(clip, seconds, !first.frame);
    if (frame && (!best || isBetter(frame, best))) best = frame;
    // A fade is over once the contrast has stopped rising.
    else if (best && !isBlank(best)) break;
  }
  return { log, frame: best };
}
