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
  /**
   * If true, the chosen frame may be a predicted frame, which is decoded from earlier frames. The
   * check for damage then covers those earlier frames too.
   */
  mayBePredicted?: boolean;
}

/**
 * Breaks a tie between two frames with the same grade (see `gradeOf`). The new frame wins only if
 * its contrast is more than this many times the contrast of the best frame so far.
 */
const CLEARLY_MORE = 1.05;
/**
 * The positions to try if the first frame is blank or damaged, as fractions of the clip's length.
 * The middle comes first, because it is furthest from any fade in or out.
 */
const LATER_SHARES = [0.5, 0.7, 0.9, 0.2];
/** Of a clip with no stated duration, only this many seconds are searched for a poster. */
const MAX_MEASURED_SECONDS = 30;

/** MPEG streams have no index, so a seek in one can land between two key frames. */
const hasNoIndex = (demuxer: Demuxer): boolean => demuxer.startsWith("mpeg");
/** These containers list their tracks in a header. In the others, ffmpeg must probe the packets. */
const LISTS_ITS_STREAMS: Demuxer[] = ["mov", "matroska", "avi", "asf"];

/**
 * A condition for ffmpeg's `select` filter that skips predicted frames (types P and B). A predicted
 * frame depends on a key frame, which the file may have lost. In that case, older decoders use a
 * grey picture in place of the key frame, and report no error. The condition cannot simply require
 * a key frame, because some codecs never mark their key frames.
 */
const STANDS_ALONE = "key+not(eq(pict_type,P)+eq(pict_type,B))";

/**
 * Matches the Microsoft codecs that accept a run of zeros as valid data. They decode it as noise,
 * and report no error.
 */
const DECODES_ZEROS = /^(wmv|msmpeg4|vc1)/;
/**
 * A run of zeros that counts as damage in those codecs. It is half a disk sector long, whereas
 * their undamaged frames have only a few zeros in a row.
 */
const ZERO_RUN = Buffer.alloc(256);

const flags = (text = ""): string[] => text.split(" ").filter(Boolean);

/** Runs ffmpeg on the clip's track, or on its first video track while none has been chosen. */
async function run(clip: Clip, input: string[], output: string[]): ReturnType<Ffmpeg["toEnd"]> {
  const { path, demuxer, maxPixels, track, decoder, signal } = clip;
  const ffmpeg = new Ffmpeg(clip.ffmpeg, [
    ...flags(`-v info -xerror -threads 1 -max_pixels ${Math.min(maxPixels, 2 ** 31 - 1)}`),
    // Tell ffmpeg the container format, and allow no other. If ffmpeg guessed the format, a
    // playlist that is named like a clip could make it read any other file or URL.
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

/**
 * Whether the packets that the chosen frame is decoded from contain a long run of zeros, as a
 * damaged disk sector leaves. Only the codecs that report no error for such damage are checked.
 */
async function isZeroed(clip: Clip, { input, mayBePredicted }: FrameChoice): Promise<boolean> {
  if (!DECODES_ZEROS.test(clip.track?.codec ?? "")) return false;
  // With `-c copy`, ffmpeg starts at the key frame before the seek time. A predicted frame depends
  // on those earlier packets, so they are checked too. For any other frame, `-copypriorss 0` leaves
  // them out.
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

/**
 * Decodes the first frame that does not depend on an earlier frame. MP4 and QuickTime files are an
 * exception: their first frame is used even if it is predicted. A trimmed MP4 may validly start
 * with a predicted frame, because the key frame is still in the file and is only hidden from
 * playback.
 */
const firstFrame = (clip: Clip): Promise<Grab> =>
  grab(clip, clip.demuxer === "mov" ? {} : { select: STANDS_ALONE });

/**
 * Measures the length in seconds of a clip that states no duration, by reading its packets. Reading
 * stops at MAX_MEASURED_SECONDS.
 */
async function measuredLength(clip: Clip): Promise<number> {
  const copy = `-t ${MAX_MEASURED_SECONDS} -c copy -progress pipe:1 -f null -`;
  const { output } = await run(clip, [], flags(copy));
  const microseconds = [...`${output}`.matchAll(/^out_time_us=(\d+)/gm)].at(-1)?.[1];
  return Number(microseconds) / 1e6 || MAX_MEASURED_SECONDS;
}

/**
 * Returns a frame at or after `seconds`. If `isDamaged` is true, meaning that the clip's first
 * frame was damaged, only key frames are tried.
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

/**
 * Grades a frame from 0 to 3, with 2 points for enough contrast and 1 for enough brightness.
 * Contrast is worth more, so that a night scene beats a flash of white.
 */
const gradeOf = ({ brightness, contrast }: Look): number =>
  2 * Number(contrast >= MIN_CONTRAST) + Number(brightness >= MIN_BRIGHTNESS);

const isBlank = (look: Look): boolean => gradeOf(look) < 3;

const isBetter = (look: Look, than: Look): boolean =>
  (gradeOf(look) - gradeOf(than) || look.contrast - CLEARLY_MORE * than.contrast) > 0;

/**
 * Returns the first frame if it is neither blank nor damaged. Otherwise tries later frames, and
 * returns the best frame found. The returned log is always that of the first ffmpeg run.
 */
async function bestFrame(clip: Clip, first: Grab): Promise<Grab> {
  let { frame: best, log, track } = first;
  const isHopeless = !best && (exceedsMaxPixels(log) || !/^Stream mapping:/m.test(log));
  if (isHopeless || (best && !isBlank(best))) return first;
  const duration = durationIn(log) || (await measuredLength(clip));
  for (const share of LATER_SHARES) {
    const frame = await frameFrom(clip, share * duration, !first.frame);
    if (frame && (!best || isBetter(frame, best))) best = frame;
    // This frame was no better, so any fade-in is over. Stop searching, unless the best frame so
    // far is still blank.
    else if (best && !isBlank(best)) break;
  }
  return { log, track, frame: best };
}

/**
 * Returns the poster frame of the track that a player would show. The result has no `frame` if no
 * undamaged frame was found.
 */
export async function posterOf(file: Clip): Promise<Grab> {
  // A single ffmpeg run lists the tracks and decodes a frame of the first video track, which is
  // nearly always the track that we want.
  const guess = await firstFrame(file);
  const track = tracksIn(guess.log).find(isDefault) ?? guess.track;
  const clip = { ...file, track };
  const withAlpha = { ...clip, decoder: track && alphaDecoderFor(track) };
  if (withAlpha.decoder) {
    const cutOut = await bestFrame(withAlpha, await firstFrame(withAlpha));
    // If the alpha decoder gave no frame, or a completely flat one, fall back to the usual decoder,
    // which can still read the colours. If ffmpeg lacks the alpha decoder, return that failure
    // instead.
    if (cutOut.frame?.contrast || lacksAlphaDecoder(cutOut.log)) return cutOut;
  }
  return bestFrame(clip, track?.index === guess.track?.index ? guess : await firstFrame(clip));
}
