/**
 * Opens a video clip as a still picture, using one representative frame (the poster frame). ffmpeg
 * decodes the frame and turns it upright. Resizing and colour conversion are done here.
 */
import { ThumbsError } from "../../../basics/errors.ts";
import { requireFfmpeg } from "../../../basics/ffmpeg-path.ts";
import { truncated, unsupported } from "../damage.ts";
import { withinTimeout } from "../deadline.ts";
import type { Decoded, Opener, Picture } from "../picture.ts";
import { blockFor, Canvas } from "../planes/canvas.ts";
import { type FrameFormat, type FramePlane, frameBytes } from "../planes/frame.ts";
import { colourOfSignal, scaledSize, toRgb } from "../planes/shrink.ts";
import { shapeOf } from "../shape.ts";
import { dateBoxOf, isCutShort, xmpOf } from "./container.ts";
import type { ClipFrame } from "./frame.ts";
import { exceedsMaxPixels, failureIn, isDolbyVisionOnly } from "./log.ts";
import { posterOf } from "./poster.ts";
import { type Demuxer, demuxerOf } from "./sniff.ts";
import { takenIn } from "./taken.ts";

/**
 * The most pixels that a frame may have on a worker thread, which is enough for 8K. A frame's size
 * is not known until it is decoded, so a clip that proves larger is tried again in a child process.
 */
const MAX_THREAD_PIXELS = 36e6;

export const open: Opener = async (file, { job, isolated }) => {
  const demuxer = demuxerOf(file.bytes) as Demuxer;
  const maxPixels = isolated ? job.maxPixels : Math.min(job.maxPixels, MAX_THREAD_PIXELS);
  const { log, track, frame } = await withinTimeout(job.timeout, (signal) =>
    posterOf({ ffmpeg: requireFfmpeg(), path: file.path, demuxer, maxPixels, signal }),
  );
  if (track && isDolbyVisionOnly(track)) throw unsupported("Dolby Vision profile 5");
  if (frame) {
    const dateBox = demuxer === "mov" ? await dateBoxOf(file) : undefined;
    const taken = takenIn(log, dateBox, demuxer === "asf" ? file.bytes : undefined);
    return {
      ...pictureOf(frame),
      xmp: await xmpOf(file, demuxer),
      details: { isVideo: true, taken },
    };
  }
  if (!exceedsMaxPixels(log))
    throw (await isCutShort(file, demuxer)) ? truncated() : failureIn(log, track);
  if (maxPixels < job.maxPixels) return undefined;
  throw new ThumbsError(
    "TOO_MANY_PIXELS",
    `its frames are over the --max-pixels limit of ${maxPixels}; raise it to make this poster`,
  );
};

function pictureOf(frame: ClipFrame): Picture {
  const { planes, signal } = frame;
  const whole = { left: 0, top: 0, width: frame.width, height: frame.height };
  const shown = shapeOf(frame).size;
  // If every pixel is fully transparent, ignore the alpha plane. Some screen recorders write an
  // alpha of zero for a picture that is meant to be opaque.
  const alpha = frame.alpha?.data.some((level) => level > 0) ? frame.alpha : undefined;
  const canvasOf = (format: FrameFormat, own: FramePlane[], block: number): Canvas => {
    const canvas = new Canvas(format, whole, block);
    canvas.draw(own, whole);
    return canvas;
  };
  return {
    ...shown,
    frames: 1,
    hasAlpha: alpha !== undefined,
    isGrey: false,
    isUnhashed: true,
    cost: () => ({ memory: (alpha ? 8 : 2) * frameBytes(frame), seconds: 0 }),
    async decode(requests) {
      const decoded: Decoded[] = [];
      for (const request of requests) {
        // A frame with transparency is converted at full size, and sharp resizes it later. Its
        // colours must be weighted by alpha during the resize, which `toRgb` does not do.
        const size = alpha || request.decode === "full" ? shown : scaledSize(shown, request);
        const canvas = canvasOf(frame, planes, blockFor(size, whole));
        const mask = alpha && {
          canvas: canvasOf({ ...frame, chroma: "none" }, [alpha], 1),
          signal: { ...signal, isFullRange: true },
        };
        decoded.push({
          pixels: await toRgb({ canvas, signal }, size, 1, mask),
          colour: colourOfSignal(signal),
        });
        canvas.release();
      }
      return decoded;
    },
  };
}
