/**
 * Works out a picture's displayed size from its stored size, its orientation and the shape of its
 * pixels.
 */
import { type Dimensions, upright } from "../../plan/geometry.ts";

/**
 * Only pixels whose sides differ by a ratio in this range are stretched. A smaller ratio is a
 * rounding error. A larger one is a wrong header, since even a fax's ratio is at most 4.
 */
const [MIN_STRETCH, MAX_STRETCH] = [1.01, 4.5];

export interface StoredShape extends Dimensions {
  orientation?: number;
  /** A pixel's width divided by its height. */
  pixelAspect?: number;
}

/**
 * Returns the displayed `size`. `squared` is set too if the pixels are not square. The picture is
 * then stretched and never squeezed, so that no detail is lost.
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
