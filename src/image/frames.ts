/** A resized picture in memory, for the steps that look at its pixels or change them. */
import { p3Profile, profiledInput } from "./colour/libvips.ts";
import { type Animation, animatedInput, type Pixels, rawInput, toPixels } from "./pixels.ts";
import type { Region, Sharp } from "./sharp.ts";

/** A picture on its way through sharp, and what raw pixels would lose of it. */
export interface Resized {
  image: Sharp;
  animation?: Animation;
  isP3?: boolean;
}

/** In RGB or RGBA. An animation's frames lie one below another. */
export interface Frames extends Pixels<Buffer> {
  animation?: Animation;
  /** Display P3's, for the encoder to write. Without it the pixels are sRGB. */
  profile?: Buffer;
}

/** One frame of an animation at the source's size. The next is painted onto the same `canvas`. */
export interface PaintedFrame {
  canvas: Pixels<Buffer>;
  /** The same pixels, as encoders/colours.ts packs them. */
  colours: Int32Array;
  /** Undefined if the frame repeats the one before. The first frame changes the whole canvas. */
  changed?: Region;
}

/** An sRGB animation in which each frame only paints opaque pixels over the frame before. */
export interface PaintedAnimation extends Animation {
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
