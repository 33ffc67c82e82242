import { ThumbsError } from "../basics/errors.ts";
import type { Dimensions } from "../plan/geometry.ts";
import type { Picture } from "./decoders/picture.ts";
import { secondsPerPixel } from "./encode.ts";
import type { HandedBack, Task } from "./job.ts";
import type { Resize } from "./resize.ts";

/** A thread's native work cannot be stopped, so a thread takes only jobs that are sure to end soon. */
const MAX_THREAD_SECONDS = 10;
/** An encoder's frame and working copies. */
const BYTES_PER_OUTPUT_PIXEL = 12;

/** Checks a job before any pixel is decoded. Throws if it is refused; says so if it needs more room. */
export function admit(task: Task, picture: Picture, resizes: Resize[]): HandedBack | undefined {
  const { maxPixels, timeout, minSize = 0 } = task.job;
  if (Math.min(picture.width, picture.height) < minSize && !picture.isVector) {
    const size = `${picture.width}×${picture.height}`;
    throw new ThumbsError("TOO_SMALL", `it is ${size}, under the --min-size of ${minSize}`);
  }
  const check = (what: string, { width, height }: Dimensions, frames: number): void => {
    if (width * height * frames <= maxPixels) return;
    const size = `${width}×${height}${frames > 1 ? ` in ${frames} frames` : ""}`;
    throw new ThumbsError(
      "TOO_MANY_PIXELS",
      `${what} is ${size}, over the --max-pixels limit of ${maxPixels}`,
    );
  };

  let { memory, seconds } = picture.cost(resizes);
  for (const { layout, animated, recipes } of resizes) {
    const frames = animated ? picture.frames : 1;
    if (!picture.isVector) check("the picture", picture, frames);
    // Before it is cropped, an enlarged picture can be far larger than the output.
    const scaled = {
      width: Math.round(picture.width / layout.shrink),
      height: Math.round(picture.height / layout.shrink),
    };
    check("the output", layout.mode === "cover" ? scaled : layout, frames);
    const pixels = layout.width * layout.height * frames;
    memory += pixels * BYTES_PER_OUTPUT_PIXEL;
    for (const recipe of recipes) seconds += pixels * secondsPerPixel(recipe);
  }
  const mayRunLong = !task.isolated && seconds > Math.min(MAX_THREAD_SECONDS, timeout);
  return mayRunLong || memory > task.memory
    ? { kind: "handed back", reason: "large", memory }
    : undefined;
}
