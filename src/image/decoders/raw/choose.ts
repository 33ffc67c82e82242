/** Which preview stands for the photo at a size. All sizes here are as stored, before turning. */
import type { Dimensions } from "../../../plan/geometry.ts";
import type { Request } from "../picture.ts";

/** A preview that is shrunk by less still shows its JPEG blocks and its sharpening. */
const ROOM_TO_SPARE = 1.5;
/** A sensor has a margin of a few pixels that the photo leaves out. */
export const MAX_MARGIN = 0.03;
/** Rounding to whole blocks changes a shape by less, and black bars by more. */
const SHAPE_TOLERANCE = 0.02;
/** Smaller previews can have black bars. A larger one of another shape shows a crop. */
const MIN_UNPADDED_SIDE = 1000;

export interface Choice<Preview> {
  /** The photo's size, in the shape of its previews. */
  size: Dimensions;
  /** They have been turned upright, unlike the sensor data. */
  areUpright: boolean;
  /** Nothing if none is large enough. */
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

/** `stated` is the photo's size by its container. Gives nothing if no preview shows the photo. */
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
      // Where the photo's size is unknown, it may be that only the preview's held the output back.
      if (!framed && layout.shrink <= 1) return undefined;
      const withRoom = (room: number): Preview | undefined =>
        alike.find((preview) => preview.width + 1 >= (room * width) / layout.shrink);
      const roomy = decode === "preview" ? undefined : withRoom(ROOM_TO_SPARE);
      const sufficient = decode === "preview" ? withRoom(1) : withRoom(1) && largest;
      return roomy ?? sufficient ?? (isFullSize ? largest : undefined);
    },
  };
}
