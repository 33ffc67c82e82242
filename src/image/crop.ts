/**
 * Crops pictures where sharp cannot choose the position itself: at a focal point, or around the
 * subject of an animation or of a transparent picture.
 */
import type { Dimensions } from "../plan/geometry.ts";
import { type Frames, frameHeight, framesInput } from "./frames.ts";
import { rawInput, toPixels } from "./pixels.ts";
import type { Sharp } from "./sharp.ts";
import { contentArea } from "./trim/border.ts";

type Centre = [x: number, y: number];

/**
 * Black in a transparent picture is lightened to this level, out of 255, before libvips looks for a
 * subject. libvips ignores colours darker than about level 64.
 */
const DARKEST_VISIBLE = 72;

export const isFocalPoint = (position: string): boolean => position.includes("%");
export const isSearch = (position: string): boolean =>
  position === "attention" || position === "entropy";

/**
 * Crops every frame to `size`. `position` is a focal point such as `30%,20%`, or else `attention`
 * or `entropy` to search for the subject.
 */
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

/**
 * Returns the point on which to centre the crop. If everything inside the picture's blank border
 * fits in the crop, that point is the middle of this content. Otherwise libvips searches the first
 * frame for the subject.
 */
async function findSubject(frames: Frames, crop: Dimensions, position: string): Promise<Centre> {
  const content = contentArea(frames, 0);
  if (content.width <= crop.width && content.height <= crop.height)
    return [content.left + content.width / 2, content.top + content.height / 2];

  const { width, channels } = frames;
  const height = frameHeight(frames);
  let first = { width, height, channels, data: frames.data.subarray(0, width * height * channels) };
  // libvips sees transparent areas as black. So a transparent picture is lightened first, which
  // makes its black parts stand out from those areas.
  if (channels === 4)
    first = await toPixels(rawInput(first).linear(1 - DARKEST_VISIBLE / 255, DARKEST_VISIBLE));
  const search = rawInput(first).resize({ ...crop, position });
  const { info } = await search.raw().toBuffer({ resolveWithObject: true });
  const { cropOffsetLeft = 0, cropOffsetTop = 0 } = info;
  return [crop.width / 2 - cropOffsetLeft, crop.height / 2 - cropOffsetTop];
}
