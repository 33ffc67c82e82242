/** Turns options into recipes. A recipe holds everything that decides the bytes of one output. */
import assert from "node:assert";
import {
  type Format,
  FULL_CHROMA_QUALITY,
  type GAMUTS,
  LOSSY_FORMATS,
  type LossyFormat,
  type OutputFormat,
} from "./formats.ts";
import type { Recipe } from "./recipe-schema.ts";

export type { Recipe };
export type Watermark = NonNullable<Recipe["watermark"]>;
export type Rgba = Recipe["background"];
const WHITE: Rgba = [255, 255, 255, 1];

/** One value of `--size`. */
export interface Size extends Pick<Recipe, "width" | "height" | "scale" | "area"> {
  /** The size as file names show it: `256`, `400x300`, `400x`, `x300`, `original` or `50pct`. */
  label: string;
}

export type Qualities = Partial<Record<LossyFormat, number>>;

type SameAsOption =
  | "fit"
  | "aspect"
  | "position"
  | "background"
  | "enlarge"
  | "lossless"
  | "effort"
  | "metadata"
  | "decode";

/** The validated options that a recipe is made from, besides its size and format. */
export interface RecipeOptions extends Pick<Recipe, SameAsOption> {
  quality?: Qualities;
  /** The logo's path. */
  watermark?: string | false;
  /** Text to use as the watermark, in place of a logo. */
  watermarkText?: string | false;
  /** The hash of the logo's file, or of the watermark's text. */
  logo?: string;
  watermarkPosition: string;
  watermarkSize: number;
  watermarkOpacity: number;
  trim?: boolean;
  margin?: number;
  sharpen?: boolean;
  gamut?: (typeof GAMUTS)[number];
  maxOutput?: number | false;
}

/** A recipe that only scales a picture. Callers add the size. */
export const PLAIN_RECIPE: Recipe = {
  fit: "inside",
  position: "centre",
  background: WHITE,
  enlarge: false,
  format: "png",
  quality: 100,
  lossless: true,
  effort: "fast",
  isQualityAsked: false,
  metadata: "none",
  decode: "reduced",
};

/** Returns the recipe for `svg: "keep"`, which copies an SVG source instead of rendering it. */
export const svgCopyRecipe = ({ maxOutput }: RecipeOptions): Recipe => ({
  ...PLAIN_RECIPE,
  scale: 1,
  maxOutput: maxOutput || undefined,
  copiesSvg: true,
});

/** The format of the file that a recipe makes. */
export const formatOf = (recipe: Recipe): OutputFormat =>
  recipe.copiesSvg ? "svg" : recipe.format;

/**
 * What each field of a recipe does: it sets the output's geometry, edits its pixels, or says how the
 * picture is read and stored. A new field does not compile until it is listed here.
 */
const ROLES = {
  width: "geometry",
  height: "geometry",
  scale: "geometry",
  area: "geometry",
  fit: "geometry",
  aspect: "geometry",
  position: "geometry",
  background: "geometry",
  enlarge: "geometry",
  watermark: "edit",
  trim: "edit",
  margin: "edit",
  sharpen: "edit",
  decode: "codec",
  format: "codec",
  quality: "codec",
  isQualityAsked: "codec",
  lossless: "codec",
  effort: "codec",
  fullChroma: "codec",
  gamut: "codec",
  metadata: "codec",
  maxOutput: "codec",
  copiesSvg: "codec",
} as const satisfies Record<keyof Recipe, string>;

/** A recipe in which even the optional fields must be written out, so that none can be forgotten. */
type EveryField = { [Field in keyof Required<Recipe>]: Recipe[Field] };

/**
 * The recipe fields that edit pixels, with every key required. Code that builds an object of this
 * type therefore fails to compile if it forgets one of these fields.
 */
export type Edits = {
  [Field in keyof EveryField as (typeof ROLES)[Field] extends "edit"
    ? Field
    : never]: Recipe[Field];
};

const EDITS = (Object.keys(ROLES) as (keyof Recipe)[]).filter((field) => ROLES[field] === "edit");

/**
 * Whether the recipe edits the picture, as a watermark does. Its output then differs from the
 * source even if both have the same size.
 */
export const editsPixels = (recipe: Recipe): boolean => EDITS.some((field) => recipe[field]);

/** The name of a logo's file in a job's scratch folder. */
export const logoName = (hash: string): string => `logo-${hash}`;

const DEFAULT_QUALITY: Record<LossyFormat, number> = { jpeg: 80, webp: 80, avif: 50 };

/**
 * Builds the recipe for one size and format. An option that cannot affect this output gets a fixed
 * value, so that changing the option does not make the output stale. Reordering the fields would
 * change the recipe's hash.
 */
export function recipeFor(options: RecipeOptions, size: Size, format: Format): Recipe {
  const { width, height, scale, area } = size;
  const { fit, aspect, position, background, enlarge, effort, metadata, decode, ...rest } = options;
  const { quality: qualities, lossless: wantsLossless, gamut, maxOutput, ...edits } = rest;
  const { trim, margin, sharpen, ...watermark } = edits;
  // This line fails to compile if a new field of RecipeOptions is not destructured above. Only the
  // watermark options may be left over.
  watermark satisfies Record<Exclude<keyof typeof watermark, keyof WatermarkOptions>, never>;

  const lossless = wantsLossless && format !== "jpeg" && format !== "gif";
  const lossy = lossless ? undefined : LOSSY_FORMATS.find((one) => one === format);
  const asked = lossy && qualities?.[lossy];
  const quality = asked ?? (lossy ? DEFAULT_QUALITY[lossy] : 100);
  const isPlaced = fit === "cover" || fit === "contain" || aspect !== undefined;
  const padding = fit === "contain" || margin ? background : WHITE;
  return {
    width,
    height,
    fit,
    aspect,
    position: isPlaced ? position : "centre",
    background: format === "jpeg" ? overWhite(background) : padding,
    enlarge,
    format,
    quality,
    lossless,
    effort,
    isQualityAsked: asked !== undefined,
    watermark: watermarkOf(watermark),
    metadata,
    decode,
    scale,
    area,
    trim: trim || undefined,
    margin: margin || undefined,
    sharpen: sharpen || undefined,
    // A GIF cannot hold a colour profile, so it ignores the `gamut` option.
    gamut: gamut === "p3" && format !== "gif" ? "p3" : undefined,
    fullChroma: (format === "jpeg" && quality >= FULL_CHROMA_QUALITY) || undefined,
    maxOutput: maxOutput || undefined,
    copiesSvg: undefined,
  } satisfies EveryField;
}

type WatermarkOptions = Pick<RecipeOptions, keyof RecipeOptions & (`watermark${string}` | "logo")>;

function watermarkOf(options: WatermarkOptions): Watermark | undefined {
  if (!options.watermark && !options.watermarkText) return undefined;
  assert(options.logo, "a logo is read before its outputs are planned");
  return {
    logo: options.logo,
    position: options.watermarkPosition,
    size: options.watermarkSize,
    opacity: options.watermarkOpacity,
  };
}

function overWhite([red, green, blue, alpha]: Rgba): Rgba {
  const blend = (value: number): number => Math.round(value * alpha + 255 * (1 - alpha));
  return [blend(red), blend(green), blend(blue), 1];
}
