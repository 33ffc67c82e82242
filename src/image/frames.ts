/** Types and helpers for a picture's frames in memory, for the steps that read or change pixels. */
import { p3Profile, profiledInput } from "./colour/libvips.ts";
import { type Animation, animatedInput, type Pixels, rawInput, toPixels } from "./pixels.ts";
import type { Region, Sharp } from "./sharp.ts";

/**
 * A sharp pipeline with a resize that has not run yet, plus the animation's frame timing and
 * whether the pixels are Display P3.
 */
export interface Resized {
  image: Sharp;
  animation?: Animation;
  isP3?: boolean;
}

/** A resized picture's RGB or RGBA pixels. An animation's frames are stacked one below another. */
export interface Frames extends Pixels<Buffer> {
  animation?: Animation;
  /** The Display P3 profile, for the encoder to embed. Without it, the pixels are sRGB. */
  profile?: Buffer;
}

/**
 * One frame of an animation, at the source's size. The next frame is painted onto the same
 * `canvas`, and so overwrites this frame.
 */
export interface PaintedFrame {
  canvas: Pixels<Buffer>;
  /** The same pixels as 32-bit RGBA words, in which an invisible pixel is 0. */
  colours: Int32Array;
  /**
   * The region that differs from the frame before, or undefined if none does. For the first frame
   * it is the whole canvas.
   */
  changed?: Region;
}

/** An sRGB animation in which each frame only paints opaque pixels over the frame before. */
export interface PaintedAnimation extends Animation {
  /**
   * The total area of all the stored frames, in pixels. It is an upper bound on how many pixels
   * change during the animation.
   */
  paintedPixels: number;
  frames(): Iterable<PaintedFrame>;
}

export async function toFrames({ image, animation, isP3 }: Resized): Promise<Frames> {
  return { ...(await toPixels(image)), animation, profile: isP3 ? await p3Profile() : undefined };
}

export const frameHeight = ({ height, animation }: Frames): number =>
  height / (animation?.delay.length ?? 1);

export function framesInput(frames: Frames): Sharp {
  if (frames.animation) return animatedInput(frames, frames.animation);
  return frames.profile ? profiledInput(frames, frames.profile).keepIccProfile() : rawInput(frames);
}
