/** The size at which a stored picture is shown. */
import { type Dimensions, upright } from "../../plan/geometry.ts";

/** Less is rounding. More is a resolution filled in carelessly: a fax's pixels are 1 to 4 at most. */
const [MIN_STRETCH, MAX_STRETCH] = [1.01, 4.5];

export interface Stored extends Dimensions {
  orientation?: number;
  /** A pixel's width over its height. */
  pixelAspect?: number;
}

/** `squared` is for `Decoded`. Pixels are squared by stretching, so that no detail is lost. */
export function shapeOf(stored: Stored): { size: Dimensions; squared?: Dimensions } {
  const { width, height, orientation = 1, pixelAspect = 1 } = stored;
  const stretch = Math.max(pixelAspect, 1 / pixelAspect);
  if (!(stretch > MIN_STRETCH && stretch < MAX_STRETCH))
    return { size: upright({ width, height }, orientation) };
  const stretched =
    pixelAspect > 1
      ? { width: Math.round(width * stretch), height }
      : { width, height: Math.round(height * stretch) };
  const size = upright(stretched, orientation);
  return { size, squared: size };
}
