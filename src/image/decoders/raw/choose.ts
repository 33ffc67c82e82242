/**
 * Chooses which of a RAW file's embedded previews to make an output from. All sizes here are as
 * stored, before the EXIF orientation is applied.
 */
import type { Dimensions } from "../../../plan/geometry.ts";
import type { Request } from "../picture.ts";

/**
 * A preview should be this many times the output's size, or its JPEG blocks and sharpening still
 * show.
 */
const ROOM_TO_SPARE = 1.5;
/**
 * A photo leaves out a margin of the sensor, so it can be smaller than the sensor by this share.
 */
export const MAX_MARGIN = 0.03;
/**
 * Aspect ratios within this share count as equal. Rounding stays within it, and black bars do not.
 */
const SHAPE_TOLERANCE = 0.02;
/**
 * If a preview's aspect ratio is not the photo's, a small one may be padded with black bars. From
 * this size on, it is taken to show a crop that was chosen in the camera.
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
 * `stated` is the photo's size from the file's header. Returns undefined if no preview is usable.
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
      // If the photo's size is unknown, it may be larger than this preview and allow a larger
      // output.
      if (!framed && layout.shrink <= 1) return undefined;
      const withRoom = (room: number): Preview | undefined =>
        alike.find((preview) => preview.width + 1 >= (room * width) / layout.shrink);
      const roomy = decode === "preview" ? undefined : withRoom(ROOM_TO_SPARE);
      const sufficient = decode === "preview" ? withRoom(1) : withRoom(1) && largest;
      return roomy ?? sufficient ?? (isFullSize ? largest : undefined);
    },
  };
}
