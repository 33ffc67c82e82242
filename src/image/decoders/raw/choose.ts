/**
 * Chooses which of a RAW file's embedded previews to make an output from. All sizes here are as
 * stored, before the EXIF orientation is applied.
 */
import type { Dimensions } from "../../../plan/geometry.ts";
import type { Request } from "../picture.ts";

/**
 * A preview should be at least this many times as wide as the output. With less reduction, the
 * preview's JPEG blocks and sharpening still show in the output.
 */
const ROOM_TO_SPARE = 1.5;
/**
 * The largest fraction by which a photo's width or height may fall short of the sensor's. Cameras
 * leave the edges of the sensor out of the photo.
 */
export const MAX_MARGIN = 0.03;
/**
 * Two aspect ratios count as equal if they differ by at most this fraction. That is enough to allow
 * for rounded sizes, but not for a preview that is padded with black bars.
 */
const SHAPE_TOLERANCE = 0.02;
/**
 * The minimum length, in pixels, of a preview's longer side when the preview's aspect ratio differs
 * from the photo's. A smaller preview is not used, because it may be padded with black bars. A
 * larger preview is assumed to show a crop that was chosen in the camera.
 */
const MIN_UNPADDED_SIDE = 1000;

export interface Choice<Preview> {
  /** The photo's size, cropped to the aspect ratio of its previews. */
  size: Dimensions;
  /**
   * Whether the camera has already rotated the previews, so that the orientation must not be
   * applied.
   */
  areUpright: boolean;
  /** Returns the preview to use for an output, or undefined if none is large enough. */
  previewFor(request: Pick<Request, "layout" | "decode">): Preview | undefined;
}

const shapeOf = ({ width, height }: Dimensions): number => width / height;
const areAlike = (a: Dimensions, b: Dimensions): boolean =>
  Math.abs(shapeOf(a) / shapeOf(b) - 1) <= SHAPE_TOLERANCE;

function croppedTo(shape: Dimensions, { width, height }: Dimensions): Dimensions {
  return {
    width: Math.min(width, Math.ceil(height * shapeOf(shape))),
    height: Math.min(height, Math.ceil(width / shapeOf(shape))),
  };
}

/**
 * Works out the photo's size, and how to pick a preview for each output. Returns undefined if no
 * preview is usable. `stated` is the photo's size according to the file's header.
 */
export function choiceAmong<Preview extends Dimensions>(
  previews: Preview[],
  stated: Dimensions | undefined,
  orientation: number,
): Choice<Preview> | undefined {
  const rising = previews.toSorted((a, b) => a.width * a.height - b.width * b.height);
  const largest = rising.at(-1);
  if (!largest) return undefined;
  const turned = stated && { width: stated.height, height: stated.width };
  const areUpright =
    orientation >= 5 && !!turned && areAlike(largest, turned) && !areAlike(largest, stated);
  const whole = areUpright ? turned : stated;

  const hasItsShape = whole !== undefined && areAlike(largest, whole);
  if (!hasItsShape && Math.max(largest.width, largest.height) < MIN_UNPADDED_SIDE) return undefined;
  const framed = whole && (hasItsShape ? whole : croppedTo(largest, whole));
  const isFullSize = framed !== undefined && largest.width >= framed.width * (1 - MAX_MARGIN);
  const { width, height } = framed && !isFullSize ? framed : largest;

  const alike = rising.filter((preview) => areAlike(preview, largest));
  return {
    size: { width, height },
    areUpright,
    previewFor({ layout, decode }) {
      // Without `framed`, the photo's real size is unknown, and the largest preview's size stands
      // in for it. If the output needs that whole size or more, use no preview, because the sensor
      // data may allow a larger output.
      if (!framed && layout.shrink <= 1) return undefined;
      const withRoom = (room: number): Preview | undefined =>
        alike.find((preview) => preview.width + 1 >= (room * width) / layout.shrink);
      const roomy = decode === "preview" ? undefined : withRoom(ROOM_TO_SPARE);
      const sufficient = decode === "preview" ? withRoom(1) : withRoom(1) && largest;
      return roomy ?? sufficient ?? (isFullSize ? largest : undefined);
    },
  };
}
