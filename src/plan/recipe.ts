import type { Preset } from "../options/settings.ts";
import type { Size } from "../options/values.ts";
import type { Format } from "./formats.ts";

export type Rgba = [red: number, green: number, blue: number, alpha: number];
export const WHITE: Rgba = [255, 255, 255, 1];

/** Everything that decides the bytes of one output. */
export interface Recipe {
  width?: number;
  height?: number;
  fit: "inside" | "cover" | "contain" | "outside";
  position: string;
  background: Rgba;
  enlarge: boolean;
  format: Format;
  quality: number;
  lossless: boolean;
  metadata: "none" | "copyright" | "details" | "all";
  decode: "preview" | "reduced" | "full";
}

/** An option that cannot affect the output takes a fixed value, so changing it renders nothing. */
export function recipeFor(preset: Preset, { width, height }: Size, format: Format): Recipe {
  const { fit, enlarge, metadata, decode } = preset;
  const lossless = preset.lossless && (format === "webp" || format === "avif");
  const isLossy = !lossless && format !== "png" && format !== "gif";
  const quality = isLossy ? (preset.quality ?? (format === "avif" ? 50 : 80)) : 100;
  const position = fit === "cover" || fit === "contain" ? preset.position : "centre";
  const padding = fit === "contain" ? preset.background : WHITE;
  const background = format === "jpeg" ? overWhite(preset.background) : padding;
  return {
    width,
    height,
    fit,
    position,
    background,
    enlarge,
    format,
    quality,
    lossless,
    metadata,
    decode,
  };
}

function overWhite([red, green, blue, alpha]: Rgba): Rgba {
  const blend = (value: number): number => Math.round(value * alpha + 255 * (1 - alpha));
  return [blend(red), blend(green), blend(blue), 1];
}
