import { ThumbsError } from "../basics/errors.ts";
import { type Dimensions, outputSize } from "../plan/geometry.ts";
import type { Picture } from "./decoders/picture.ts";
import { encodingCost, goesByChanges } from "./encode.ts";
import type { HandedBack, Task } from "./job.ts";
import type { Resize } from "./resize.ts";

/**
 * A job that is estimated to take more seconds than this runs in a child process, because native
 * code cannot be stopped on a worker thread.
 */
const MAX_THREAD_SECONDS = 10;
/**
 * The memory that trimming needs for each source pixel. It may hold two RGBA copies of the whole
 * picture: one as decoded, and one turned upright.
 */
const BYTES_PER_TRIMMED_PIXEL = 8;

/**
 * Checks a job against the size limits before any pixel is decoded, and throws if it breaks one. If
 * the job needs more memory or time than it has here, returns a request to run it elsewhere.
 */
export function admit(task: Task, picture: Picture, resizes: Resize[]): HandedBack | undefined {
  const { maxPixels, timeout, minSize = 0 } = task.job;
  if (Math.min(picture.width, picture.height) < minSize && !picture.isVector) {
    const size = `${picture.width}×${picture.height}`;
    throw new ThumbsError("TOO_SMALL", `it is ${size}, under the --min-size of ${minSize}`);
  }
  // Resizes that read an animation one frame at a time (`goesByChanges`) are left out of the
  // decoding cost here, because `encodingCost` below already counts them.
  let { memory, seconds } = picture.cost(resizes.filter((one) => !goesByChanges(picture, one)));
  let trimmedFrames = 0;
  for (const resize of resizes) {
    checkPixels(picture, resize, maxPixels);
    const frames = resize.animated ? picture.frames : 1;
    const encoding = encodingCost(picture, resize);
    memory += encoding.memory;
    seconds += encoding.seconds;
    if (resize.trim) trimmedFrames = Math.max(trimmedFrames, frames);
  }
  if (!picture.isVector)
    memory += picture.width * picture.height * trimmedFrames * BYTES_PER_TRIMMED_PIXEL;
  const mayRunLong = !task.isolated && seconds > Math.min(MAX_THREAD_SECONDS, timeout);
  return mayRunLong || memory > task.memory
    ? { kind: "handed back", reason: "large", memory }
    : undefined;
}

export function checkPixels(picture: Picture, { layout, animated }: Resize, limit: number): void {
  const frames = animated ? picture.frames : 1;
  const check = (what: string, { width, height }: Dimensions): void => {
    if (width * height * frames <= limit) return;
    const size = `${width}×${height}${frames > 1 ? ` in ${frames} frames` : ""}`;
    const message = `${what} is ${size}, over the --max-pixels limit of ${limit}; raise the limit to allow it`;
    throw new ThumbsError("TOO_MANY_PIXELS", message);
  };
  if (!picture.isVector) check("the picture", picture);
  // `cover` scales the picture and then crops it. Check the scaled size too, because an enlarged
  // picture can be far larger before the crop than the output is.
  if (layout.mode === "cover") {
    const side = (length: number): number => Math.round(length / layout.shrink);
    check("the output", { width: side(picture.width), height: side(picture.height) });
  }
  check("the output", outputSize(layout));
}

/**
 * A decoder throws this if it finds, while it decodes, that the job needs more memory than it was
 * given. The job is then tried again with `memory` bytes.
 */
export class OverBudget extends Error {
  constructor(readonly memory: number) {
    super(`the job needs ${memory} bytes of memory`);
  }
}
