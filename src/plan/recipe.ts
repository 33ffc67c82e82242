import assert from "node:assert";
import type { Preset } from "../options/settings.ts";
import type { Size } from "../options/values.ts";
import { type Effort, type Format, LOSSY_FORMATS, type LossyFormat } from "./formats.ts";

export type Rgba = [red: number, green: number, blue: number, alpha: number];
export const WHITE: Rgba = [255, 255, 255, 1];

export interface Watermark {
  /** The hash of its file, so a changed logo makes outputs stale and a moved one does not. */
  logo: string;
  /** As `Recipe.position`, or `tile`. */
  position: string;
  /** A share of the output's width. */
  size: number;
  opacity: number;
}

/** Everything that decides the bytes of one output. */
export interface Recipe {
  width?: number;
  height?: number;
  fit: "inside" | "cover" | "contain" | "outside";
  /** Width over height. */
  aspect?: number;
  position: string;
  background: Rgba;
  enlarge: boolean;
  format: Format;
  quality: number;
  lossless: boolean;
  effort: Effort;
  /** If not, the encoder may choose another: for a graphic, or to stay under its source's bytes. */
  isQualityAsked: boolean;
  watermark?: Watermark;
  metadata: "none" | "copyright" | "details" | "all";
  decode: "preview" | "reduced" | "full";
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

/** A preset, with the hash of its watermark's file. */
export interface PresetWithLogo extends Preset {
  logo?: string;
}

/** Where a job finds a logo, in its scratch folder. */
export const logoName = (hash: string): string => `logo-${hash}`;

const DEFAULT_QUALITY: Record<LossyFormat, number> = { jpeg: 80, webp: 80, avif: 50 };

/** An option that cannot affect the output takes a fixed value, so changing it renders nothing. */
export function recipeFor(preset: PresetWithLogo, { width, height }: Size, format: Format): Recipe {
  const { fit, aspect, enlarge, effort, metadata, decode } = preset;
  const lossless = preset.lossless && format !== "jpeg" && format !== "gif";
  const lossy = lossless ? undefined : LOSSY_FORMATS.find((one) => one === format);
  const asked = lossy && preset.quality?.[lossy];
  const isPlaced = fit === "cover" || fit === "contain" || aspect !== undefined;
  const padding = fit === "contain" ? preset.background : WHITE;
  return {
    width,
    height,
    fit,
    aspect,
    position: isPlaced ? preset.position : "centre",
    background: format === "jpeg" ? overWhite(preset.background) : padding,
    enlarge,
    format,
    quality: asked ?? (lossy ? DEFAULT_QUALITY[lossy] : 100),
    lossless,
    effort,
    isQualityAsked: asked !== undefined,
    watermark: watermarkOf(preset),
    metadata,
    decode,
  };
}

function watermarkOf(preset: PresetWithLogo): Watermark | undefined {
  if (!preset.watermark) return undefined;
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
