/**
 * The crops that sharp cannot place: at a focal point, or on the subject of an animation or
 * cut-out.
 */
import type { Dimensions } from "../plan/geometry.ts";
import { type Frames, frameHeight, framesInput } from "./frames.ts";
import { rawInput, toPixels } from "./pixels.ts";
import type { Sharp } from "./sharp.ts";
import { contentArea } from "./trim/border.ts";

type Centre = [x: number, y: number];

/** libvips ignores colours darker than about level 64 when it looks for a subject. */
const DARKEST_VISIBLE = 72;

export const isFocalPoint = (position: string): boolean => position.includes("%");
export const isSearch = (position: string): boolean =>
  position === "attention" || position === "entropy";

/** Cuts every frame to `size`. `position` is a focal point such as `30%,20%`, or a search. */
export async function cropAt(frames: Frames, size: Dimensions, position: string): Promise<Sharp> {
  const [fullWidth, fullHeight] = [frames.width, frameHeight(frames)];
  const [width, height] = [Math.min(size.width, fullWidth), Math.min(size.height, fullHeight)];
  const [across, down] = position.split(",").map((share) => Number.parseFloat(share) / 100);
  const [x, y] = isSearch(position)
    ? await findSubject(frames, { width, height }, position)
    : [across * fullWidth, down * fullHeight];
  const left = Math.max(0, Math.min(Math.round(x - width / 2), fullWidth - width));
  const top = Math.max(0, Math.min(Math.round(y - height / 2), fullHeight - height));
  return framesInput(frames).extract({ left, top, width, height });
}

/** Returns the middle of the content if all of it fits, or else what libvips finds in frame one. */
async function findSubject(frames: Frames, crop: Dimensions, position: string): Promise<Centre> {
  const content = contentArea(frames, 0);
  if (content.width <= crop.width && content.height <= crop.height)
    return [content.left + content.width / 2, content.top + content.height / 2];

  const { width, channels } = frames;
  const height = frameHeight(frames);
  let first = { width, height, channels, data: frames.data.subarray(0, width * height * channels) };
  // libvips sees transparency as black, so a cut-out is lightened until its own black stands out.
  if (channels === 4)
    first = await toPixels(rawInput(first).linear(1 - DARKEST_VISIBLE / 255, DARKEST_VISIBLE));
  const search = rawInput(first).resize({ ...crop, position });
  const { info } = await search.raw().toBuffer({ resolveWithObject: true });
  const { cropOffsetLeft = 0, cropOffsetTop = 0 } = info;
  return [crop.width / 2 - cropOffsetLeft, crop.height / 2 - cropOffsetTop];
}
