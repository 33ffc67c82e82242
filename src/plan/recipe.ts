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

export interface Size extends Pick<Recipe, "width" | "height" | "scale"> {
  /** As it appears in names: `256`, `400x300`, `400x`, `x300`, `original`, `50pct`. */
  label: string;
}

export type Qualities = Partial<Record<LossyFormat, number>>;

type AsInRecipe =
  | "fit"
  | "aspect"
  | "position"
  | "background"
  | "enlarge"
  | "lossless"
  | "effort"
  | "metadata"
  | "decode";

/** The checked options that a recipe is made from, besides its size and format. */
export interface PictureOptions extends Pick<Recipe, AsInRecipe> {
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

/** Scales a picture to the size that is added to it, and does nothing else. */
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

/** The recipe of `svg: "keep"`. */
export const svgCopyRecipe = ({ maxOutput }: PictureOptions): Recipe => ({
  ...PLAIN_RECIPE,
  scale: 1,
  maxOutput: maxOutput || undefined,
  copiesSvg: true,
});

/** The format of the file that a recipe makes. */
export const formatOf = (recipe: Recipe): OutputFormat =>
  recipe.copiesSvg ? "svg" : recipe.format;

/** Whether a field changes what the picture shows. A new field does not compile until it is listed. */
// biome-ignore format: one row for each kind of field
const EDITS_PIXELS: Record<keyof Recipe, boolean> = {
  watermark: true, trim: true, margin: true, sharpen: true,
  // These set the size and shape, which callers compare with the source's.
  width: false, height: false, scale: false, fit: false, aspect: false, position: false, background: false, enlarge: false,
  // These say how the picture is read and stored.
  decode: false, format: false, quality: false, isQualityAsked: false, lossless: false, effort: false, fullChroma: false, gamut: false, metadata: false, maxOutput: false, copiesSvg: false,
};
const EDITING_FIELDS = (Object.keys(EDITS_PIXELS) as (keyof Recipe)[]).filter(
  (field) => EDITS_PIXELS[field],
);

/** Whether an output shows something other than its source, even when both have the same size. */
export const editsPixels = (recipe: Recipe): boolean =>
  EDITING_FIELDS.some((field) => recipe[field]);

/** Where a job finds a logo, in its scratch folder. */
export const logoName = (hash: string): string => `logo-${hash}`;

const DEFAULT_QUALITY: Record<LossyFormat, number> = { jpeg: 80, webp: 80, avif: 50 };

/** A recipe with no field left out, so that `recipeFor` does not compile until it sets a new one. */
type EveryField = { [Field in keyof Required<Recipe>]: Recipe[Field] };

/** An option that cannot affect the output takes a fixed value, so changing it renders nothing. */
export function recipeFor(preset: PictureOptions, size: Size, format: Format): Recipe {
  const { width, height, scale } = size;
  const { fit, aspect, enlarge, effort, metadata, decode } = preset;
  const lossless = preset.lossless && format !== "jpeg" && format !== "gif";
  const lossy = lossless ? undefined : LOSSY_FORMATS.find((one) => one === format);
  const asked = lossy && preset.quality?.[lossy];
  const quality = asked ?? (lossy ? DEFAULT_QUALITY[lossy] : 100);
  const isPlaced = fit === "cover" || fit === "contain" || aspect !== undefined;
  const padding = fit === "contain" || preset.margin ? preset.background : WHITE;
  return {
    width,
    height,
    fit,
    aspect,
    position: isPlaced ? preset.position : "centre",
    background: format === "jpeg" ? overWhite(preset.background) : padding,
    enlarge,
    format,
    quality,
    lossless,
    effort,
    isQualityAsked: asked !== undefined,
    watermark: watermarkOf(preset),
    metadata,
    decode,
    scale,
    trim: preset.trim || undefined,
    margin: preset.margin || undefined,
    sharpen: preset.sharpen || undefined,
    // A GIF holds no profile.
    gamut: preset.gamut === "p3" && format !== "gif" ? "p3" : undefined,
    fullChroma: (format === "jpeg" && quality >= FULL_CHROMA_QUALITY) || undefined,
    maxOutput: preset.maxOutput || undefined,
    copiesSvg: undefined,
  } satisfies EveryField;
}

function watermarkOf(preset: PictureOptions): Watermark | undefined {
  if (!preset.watermark && !preset.watermarkText) return undefined;
  assert(preset.logo, "a logo is read before its outputs are planned");
  return {
    logo: preset.logo,
    position: preset.watermarkPosition,
    size: preset.watermarkSize,
    opacity: preset.watermarkOpacity,
  };
}

function overWhite([red, green, blue, alpha]: Rgba): Rgba {
  const blend = (value: number): number => Math.round(value * alpha + 255 * (1 - alpha));
  return [blend(red), blend(green), blend(blue), 1];
}
