/** Picks a clip's poster: its first frame, or a later one if that is blank or damaged. */
import { resolve } from "node:path";
import { Ffmpeg } from "../ffmpeg.ts";
import {
  type ClipFrame,
  deinterlace,
  frameIn,
  type Look,
  lookOf,
  MIN_BRIGHTNESS,
  MIN_CONTRAST,
} from "./frame.ts";
import {
  alphaDecoderFor,
  durationIn,
  exceedsMaxPixels,
  frameInfoIn,
  hasLostPackets,
  isDefault,
  isOnItsSide,
  lacksAlphaDecoder,
  PIXEL_FORMATS,
  tracksIn,
  type VideoTrack,
} from "./log.ts";
import type { Demuxer } from "./sniff.ts";

export interface Clip {
  ffmpeg: string;
  path: string;
  demuxer: Demuxer;
  maxPixels: number;
  signal: AbortSignal;
  /** The track to read, once it is known. */
  track?: VideoTrack;
  /** The name of the ffmpeg decoder to use, if not the usual one for the track's codec. */
  decoder?: string;
}

interface Grab {
  log: string;
  track?: VideoTrack;
  frame?: ClipFrame & Look;
}

/**
 * Which frame to take: flags that go before ffmpeg's `-i`, and a condition for its `select` filter.
 */
interface FrameChoice {
  input?: string;
  select?: string;
  /** The frame need not be a key frame, so it may depend on the frames before it. */
  mayBePredicted?: boolean;
}

/** A frame must have this many times the contrast of an earlier one to take its place. */
const CLEARLY_MORE = 1.05;
/** Where else to look, as shares of the clip's length. The middle is furthest from any fade. */
const LATER_SHARES = [0.5, 0.7, 0.9, 0.2];
/** Of a clip with no stated duration, only this many seconds are searched for a poster. */
const MAX_MEASURED_SECONDS = 30;

/** MPEG streams have no index, so a seek in one can land between two key frames. */
const hasNoIndex = (demuxer: Demuxer): boolean => demuxer.startsWith("mpeg");
/** These containers list their tracks in a header. In the others, ffmpeg must probe the packets. */
const LISTS_ITS_STREAMS: Demuxer[] = ["mov", "matroska", "avi", "asf"];

/**
 * Passes over frames that are predicted from a key frame which the file has lost. Older decoders
 * predict them from grey, and report no error. Some codecs mark no frame as a key frame, so this
 * names the types to leave out.
 */
const STANDS_ALONE = "key+not(eq(pict_type,P)+eq(pict_type,B))";

/** Microsoft's codecs take a stretch of zeros for valid codes, and draw noise with no error. */
const DECODES_ZEROS = /^(wmv|msmpeg4|vc1)/;
/** Half a disk sector of zeros. Undamaged frames of those codecs have only a few zeros in a row. */
const ZERO_RUN = Buffer.alloc(256);

const flags = (text = ""): string[] => text.split(" ").filter(Boolean);

/** Runs ffmpeg on the clip's track, or on its first video track while none has been chosen. */
async function run(clip: Clip, input: string[], output: string[]): ReturnType<Ffmpeg["toEnd"]> {
  const { path, demuxer, maxPixels, track, decoder, signal } = clip;
  const ffmpeg = new Ffmpeg(clip.ffmpeg, [
    ...flags(`-v info -xerror -threads 1 -max_pixels ${Math.min(maxPixels, 2 ** 31 - 1)}`),
    // Fix the container format. If ffmpeg guessed it, a playlist that is named like a clip could
    // make it read any other file or URL.
    ...flags(`-protocol_whitelist file -format_whitelist ${demuxer} -f ${demuxer}`),
    ...(demuxer === "mov" ? flags("-enable_drefs 0") : []),
    // Skip probing where possible, because it decodes the first frames a second time.
    ...(LISTS_ITS_STREAMS.includes(demuxer) ? flags("-probesize 32") : []),
    ...(decoder ? [`-c:${track?.index}`, decoder] : []),
    ...input,
    ...["-i", `file:${resolve(path)}`, "-map", `0:${track?.index ?? "V:0"}`],
    ...output,
  ]);
  const stop = (): Promise<void> => ffmpeg.stop();
  signal.addEventListener("abort", stop);
  try {
    const ended = await ffmpeg.toEnd();
    signal.throwIfAborted();
    return ended;
  } finally {
    signal.removeEventListener("abort", stop);
    await stop();
  }
}

/** Whether the packets that a frame is decoded from hold a blanked sector, which gives no error. */
async function isZeroed(clip: Clip, { input, mayBePredicted }: FrameChoice): Promise<boolean> {
  if (!DECODES_ZEROS.test(clip.track?.codec ?? "")) return false;
  // A copy starts at the key frame before the seek's time, unless -copypriorss is 0.
  const packets = mayBePredicted ? "-t 0.1" : "-copypriorss 0 -frames:v 1";
  const { output, log } = await run(clip, flags(input), flags(`-c copy ${packets} -f rawvideo -`));
  return output.includes(ZERO_RUN) || Boolean(mayBePredicted && hasLostPackets(log));
}

/** Decodes and measures one frame. The result has no `frame` if that is missing or damaged. */
async function grab(clip: Clip, choice: FrameChoice): Promise<Grab> {
  const { input, select } = choice;
  const filters = [
    ...(select ? [`select='${select}'`] : []),
    `format=${PIXEL_FORMATS.join("|")}`,
    "showinfo=checksum=0",
  ];
  const { output, log } = await run(
    clip,
    flags(input),
    flags(`-frames:v 1 -vf ${filters.join(",")} -threads 1 -filter_threads 1 -f rawvideo pipe:1`),
  );
  const track = clip.track ?? tracksIn(log)[0];
  const info = track && frameInfoIn(log, track);
  const frame = info && frameIn(output, info);
  if (!frame || (await isZeroed({ ...clip, track }, choice))) return { log, track };
  if (frame.isInterlaced) deinterlace(frame, isOnItsSide(track));
  return { log, track, frame: { ...frame, ...lookOf(frame) } };
}

/** A trimmed MP4 may rightly start with a predicted frame, since it keeps the hidden key frame. */
const firstFrame = (clip: Clip): Promise<Grab> =>
  grab(clip, clip.demuxer === "mov" ? {} : { select: STANDS_ALONE });

/** Returns the seconds that a clip with no stated duration lasts, by reading its packets. */
async function measuredLength(clip: Clip): Promise<number> {
  const copy = `-t ${MAX_MEASURED_SECONDS} -c copy -progress pipe:1 -f null -`;
  const { output } = await run(clip, [], flags(copy));
  const microseconds = [...`${output}`.matchAll(/^out_time_us=(\d+)/gm)].at(-1)?.[1];
  return Number(microseconds) / 1e6 || MAX_MEASURED_SECONDS;
}

/**
 * Returns a frame at or after this time. `isDamaged` says that the clip's first frame was damaged.
 */
async function frameFrom(clip: Clip, seconds: number, isDamaged: boolean): Promise<Grab["frame"]> {
  const time = seconds.toFixed(3);
  // Try the next key frame first, which is quick. A short clip may have none after its start.
  const { frame } = await grab(clip, { input: `-ss ${time} -skip_frame nokey` });
  // In a damaged clip only a key frame is safe, because other frames can inherit the damage.
  if (frame || isDamaged) return frame;
  const exactly = hasNoIndex(clip.demuxer)
    ? { select: `gte(t,${time})` }
    : { input: `-ss ${time}` };
  return (await grab(clip, { ...exactly, mayBePredicted: true })).frame;
}

/** Grades a frame from 0 to 3. Contrast counts double, so a night scene beats a flash of white. */
const gradeOf = ({ brightness, contrast }: Look): number =>
  2 * Number(contrast >= MIN_CONTRAST) + Number(brightness >= MIN_BRIGHTNESS);

const isBlank = (look: Look): boolean => gradeOf(look) < 3;

const isBetter = (look: Look, than: Look): boolean =>
  (gradeOf(look) - gradeOf(than) || look.contrast - CLEARLY_MORE * than.contrast) > 0;

/** Returns the first frame if it is good, or else the best later one, with the first run's log. */
async function bestFrame(clip: Clip, first: Grab): Promise<Grab> {
  let { frame: best, log, track } = first;
  const isHopeless = !best && (exceedsMaxPixels(log) || !/^Stream mapping:/m.test(log));
  if (isHopeless || (best && !isBlank(best))) return first;
  const duration = durationIn(log) || (await measuredLength(clip));
  for (const share of LATER_SHARES) {
    const frame = await frameFrom(clip, share * duration, !first.frame);
    if (frame && (!best || isBetter(frame, best))) best = frame;
    // Stop at a good frame once the contrast no longer rises, which means that any fade is over.
    else if (best && !isBlank(best)) break;
  }
  return { log, track, frame: best };
}

/** Returns the poster of the track that a player would show. It has no frame if none is sound. */
export async function posterOf(file: Clip): Promise<Grab> {
  // One run both lists the tracks and decodes the first, which is nearly always the right one.
  const guess = await firstFrame(file);
  const track = tracksIn(guess.log).find(isDefault) ?? guess.track;
  const clip = { ...file, track };
  const withAlpha = { ...clip, decoder: track && alphaDecoderFor(track) };
  if (withAlpha.decoder) {
    const cutOut = await bestFrame(withAlpha, await firstFrame(withAlpha));
    // A clip whose alpha cannot be decoded still has its colours.
    if (cutOut.frame?.contrast || lacksAlphaDecoder(cutOut.log)) return cutOut;
  }
  return bestFrame(clip, track?.index === guess.track?.index ? guess : await firstFrame(clip));
}
