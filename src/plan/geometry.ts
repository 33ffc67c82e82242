/** Works out an output's size in pixels, from the source's size and the recipe. */
import { ThumbsError } from "../basics/errors.ts";
import { LONGEST_SIDE } from "./formats.ts";
import type { Recipe } from "./recipe.ts";

export interface Dimensions {
  /** The width in pixels. */
  width: number;
  /** The height in pixels. */
  height: number;
}

/** The size of an output without its margin, and how the picture is fitted into that size. */
export interface Layout extends Dimensions {
  mode: "fill" | "cover" | "contain";
  /** The reduction factor: how many source pixels lie along one output pixel. */
  shrink: number;
  /** Pixels of background to add on each side. */
  margin?: number;
}

type GeometryFields = Pick<
  Recipe,
  | "width"
  | "height"
  | "scale"
  | "area"
  | "fit"
  | "aspect"
  | "margin"
  | "trim"
  | "enlarge"
  | "format"
>;

export function layOut(source: Dimensions, recipe: GeometryFields): Layout {
  const box = fitted(source, recipe.scale ? atScale(source, recipe, recipe.scale) : recipe);
  const layout = recipe.margin ? withinMargin(source, recipe, box, recipe.margin) : box;
  // With `trim`, the area that remains is not known until the picture is decoded. So `shrink` is
  // set to 1, which asks the decoder for full resolution.
  return recipe.trim ? { ...layout, shrink: 1 } : layout;
}

export const outputSize = ({ width, height, margin = 0 }: Layout): Dimensions => ({
  width: width + 2 * margin,
  height: height + 2 * margin,
});

function atScale(source: Dimensions, recipe: GeometryFields, wanted: number): GeometryFields {
  const scale = recipe.enlarge ? wanted : Math.min(wanted, 1);
  const { aspect, fit } = recipe;
  // With `aspect`, find a box of that aspect ratio. For `contain`, it is the smallest such box that
  // encloses the source. Otherwise it is the largest such box that fits inside the source.
  const pick = fit === "contain" ? Math.max : Math.min;
  const width = aspect ? pick(source.width, source.height * aspect) : source.width;
  const box = { width, height: aspect ? width / aspect : source.height };
  if (fit === "cover" || fit === "contain")
    return { ...recipe, ...scaled(box, scale), aspect: undefined };
  return { ...recipe, width: box.width * scale, height: box.height * scale };
}

function withinMargin(
  source: Dimensions,
  recipe: GeometryFields,
  box: Layout,
  wanted: number,
): Layout {
  const margin = wanted < 1 ? Math.round(wanted * Math.min(box.width, box.height)) : wanted;
  const [width, height] = [box.width - 2 * margin, box.height - 2 * margin];
  if (Math.min(width, height) < 1) {
    const message = `a margin of ${margin} px leaves no room in ${box.width}×${box.height}`;
    throw new ThumbsError("BAD_OPTION", message);
  }
  return { ...fitted(source, { ...recipe, width, height, aspect: undefined }), margin };
}

function fitted(source: Dimensions, recipe: GeometryFields): Layout {
  const { width, height, fit, aspect } = recipe;
  if (aspect) return layOutInShape(source, { ...recipe, aspect: undefined }, aspect);
  if (recipe.area && width && !height) {
    const wider = widthForArea(source, width, recipe.area);
    return fitted(source, { ...recipe, width: wider, area: undefined });
  }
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

/**
 * Lays out a recipe that has an aspect ratio. It finds the largest rectangle of that ratio inside
 * the source, and computes the output's size as if that rectangle were the whole source.
 */
function layOutInShape(source: Dimensions, recipe: GeometryFields, aspect: number): Layout {
  const { fit } = recipe;
  const partWidth = Math.min(source.width, source.height * aspect);
  const part = { width: partWidth, height: partWidth / aspect };
  const isExact = fit === "cover" || fit === "contain";
  const { width, height } = fitted(
    part,
    isExact ? { ...recipe, fit: "inside", enlarge: true } : recipe,
  );
  return fitted(source, { ...recipe, width, height, fit: isExact ? fit : "cover" });
}

/**
 * Returns a width at which the picture has about `area` pixels, but never less than `least`.
 * Rounding the height distorts the aspect ratio slightly. So the function tries 32 consecutive
 * widths, starting at the computed width, and picks the one whose height needs the least rounding.
 */
function widthForArea({ width, height }: Dimensions, least: number, area: number): number {
  const first = Math.max(least, Math.round(Math.sqrt((area * width) / height)));
  const rounding = (one: number): number =>
    Math.min((one * height) % width, width - ((one * height) % width));
  const widths = Array.from({ length: 32 }, (_, step) => first + step);
  return widths.reduce((best, one) => (rounding(one) < rounding(best) ? one : best));
}

/** Multiplies a size and rounds it to whole pixels, with at least one on each side. */
export function scaled({ width, height }: Dimensions, scale: number): Dimensions {
  return {
    width: Math.max(1, Math.round(width * scale)),
    height: Math.max(1, Math.round(height * scale)),
  };
}

/**
 * Returns a picture's size after its EXIF orientation is applied. Orientations 5 to 8 swap the
 * width and the height.
 */
export const upright = ({ width, height }: Dimensions, orientation: number): Dimensions =>
  orientation >= 5 ? { width: height, height: width } : { width, height };
