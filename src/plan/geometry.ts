import { LONGEST_SIDE } from "./formats.ts";
import type { Recipe } from "./recipe.ts";

export interface Dimensions {
  width: number;
  height: number;
}

/** The size of an output, and how the picture is placed in it. */
export interface Layout extends Dimensions {
  mode: "fill" | "cover" | "contain";
  /** Source pixels to an output pixel. */
  shrink: number;
}

type Geometry = Pick<Recipe, "width" | "height" | "fit" | "aspect" | "enlarge" | "format">;

export function layOut(source: Dimensions, recipe: Geometry): Layout {
  const { width, height, fit, aspect } = recipe;
  if (aspect) return layOutInShape(source, { ...recipe, aspect: undefined }, aspect);
  const longest = LONGEST_SIDE[recipe.format];
  const scales = [width && width / source.width, height && height / source.height].filter(
    (scale) => scale !== undefined,
  );
  const wanted = fit === "cover" || fit === "outside" ? Math.max(...scales) : Math.min(...scales);
  const isExact = fit === "cover" || fit === "contain";

  if (isExact && width && height) {
    const toLimit = Math.min(1, longest / width, longest / height);
    const scale =
      fit === "cover" || recipe.enlarge ? wanted * toLimit : Math.min(1, wanted * toLimit);
    return { ...scaled({ width, height }, toLimit), mode: fit, shrink: 1 / scale };
  }
  const most = recipe.enlarge || fit === "cover" ? wanted : 1;
  const scale = Math.min(wanted, most, longest / source.width, longest / source.height);
  return { ...scaled(source, scale), mode: "fill", shrink: 1 / scale };
}

/** The size applies to the largest part of the source that has the shape. */
function layOutInShape(source: Dimensions, recipe: Geometry, aspect: number): Layout {
  const { fit } = recipe;
  const partWidth = Math.min(source.width, source.height * aspect);
  const part = { width: partWidth, height: partWidth / aspect };
  const isExact = fit === "cover" || fit === "contain";
  const { width, height } = layOut(
    part,
    isExact ? { ...recipe, fit: "inside", enlarge: true } : recipe,
  );
  return layOut(source, { ...recipe, width, height, fit: isExact ? fit : "cover" });
}

function scaled({ width, height }: Dimensions, scale: number): Dimensions {
  return {
    width: Math.max(1, Math.round(width * scale)),
    height: Math.max(1, Math.round(height * scale)),
  };
}

/** EXIF orientations 5 to 8 turn a picture on its side. */
export const upright = ({ width, height }: Dimensions, orientation: number): Dimensions =>
  orientation >= 5 ? { width: height, height: width } : { width, height };
