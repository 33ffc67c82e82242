import { ThumbsError } from "../model/errors.ts";
import type { Attempt, Dimensions, Task } from "../model/types.ts";
import { SECONDS_A_PIXEL } from "./encode.ts";
import type { Picture } from "./picture.ts";
import type { Resize } from "./resize.ts";

/** A thread's native work cannot be stopped, so a thread takes only jobs that are sure to end soon. */
const MOST_THREAD_SECONDS = 10;
/** An encoder's frame and working copies. */
const BYTES_AN_OUTPUT_PIXEL = 12;

/** Checks a job before any pixel is decoded. Throws if it is refused; says so if it needs more room. */
export function admit(task: Task, picture: Picture, resizes: Resize[]): Attempt | undefined {
  const { maxPixels, timeout } = task.job;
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
    memory += pixels * BYTES_AN_OUTPUT_PIXEL;
    for (const { format } of recipes) seconds += pixels * SECONDS_A_PIXEL[format];
  }
  const mayRunLong = !task.isolated && seconds > Math.min(MOST_THREAD_SECONDS, timeout);
  return mayRunLong || memory > task.memory ? { kind: "isolate", memory } : undefined;
}
