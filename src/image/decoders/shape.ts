/**
 * Works out a picture's displayed size from its stored size, its orientation and the shape of its
 * pixels.
 */
import { type Dimensions, upright } from "../../plan/geometry.ts";

/**
 * Limits on the ratio of a pixel's longer side to its shorter side. A picture is stretched to make
 * its pixels square only if the ratio is between these limits. A smaller ratio is a rounding error.
 * A larger ratio means that the header is wrong, since even a fax's ratio is at most 4.
 */
const [MIN_STRETCH, MAX_STRETCH] = [1.01, 4.5];

export interface StoredShape extends Dimensions {
  orientation?: number;
  /** A pixel's width divided by its height. */
  pixelAspect?: number;
}

/**
 * Returns the `size` at which a picture is displayed. If the picture must be stretched to make its
 * pixels square, `squared` is also set, to the same size. Stretching always lengthens a side and
 * never shortens one, so that no detail is lost.
 */
export function shapeOf(stored: StoredShape): { size: Dimensions; squared?: Dimensions } {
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
