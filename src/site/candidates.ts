/** Chooses which of a picture's outputs the site uses. */
import { changesSize, type OriginalFacts } from "../image/original.ts";
import type { Preset } from "../options/settings.ts";
import type { ImageRecord, Output } from "../report/results.ts";
import { worthOffering } from "../report/srcset.ts";
import { BACKGROUND, backgroundFormatOf, type PictureUse } from "./presets.ts";

export const BROWSER_FORMATS = ["jpeg", "png", "gif", "webp", "avif", "bmp", "ico"];

export interface SitePicture {
  /** The size of the original file. */
  bytes: number;
  /** The original's width, which is how wide a browser shows it unless CSS says otherwise. */
  width: number;
  /** The files that an `<img>` offers in its `srcset`. The original may be one of them. */
  candidates: Output[];
  /**
   * The output that replaces the original in CSS backgrounds. It must have fewer bytes than the
   * original, and the same width and height.
   */
  background?: Output;
  /** The paths of all its outputs, whether the site uses them or not. */
  made: string[];
  /** Why none of its outputs can be used. */
  reason?: string;
}

/** Pictures by their path in the site. */
export type SitePictures = Map<string | undefined, SitePicture>;

type MadePicture = ImageRecord & { source: string };

const looksLikeOriginal = ({
  aspect,
  trim,
  margin,
  fit,
  watermark,
  watermarkText,
}: Preset): boolean =>
  !(aspect || trim || margin || watermark || watermarkText) &&
  (fit === "inside" || fit === "outside");

/**
 * Chooses which outputs a picture's `<img>` tags offer, and which output its CSS backgrounds use.
 * The tags use only the outputs of the first preset that matched the picture.
 */
export function pictureOf(
  { source, width, height, bytes, outputs }: MadePicture,
  original: Partial<OriginalFacts>,
  presets: Preset[],
  { isImage, hasSizes, isBackground }: PictureUse,
): SitePicture {
  const picture = { bytes, width, candidates: [], made: outputs.map(({ path }) => path) };
  if (changesSize(original, { width, height }))
    return { ...picture, reason: "its EXIF resolution changes the size that browsers show it at" };

  const presetOf = (output: Output): Preset =>
    presets.find(({ preset }) => preset === output.preset) ?? presets[0];
  // Look for the background among the outputs of every preset, and not only the `BACKGROUND`
  // preset. When a background and an <img> need the same file, `outputs` lists that file only under
  // the <img>'s preset.
  const suitsCss = (one: Output): boolean =>
    (one.preset === BACKGROUND || looksLikeOriginal(presetOf(one))) &&
    one.format === backgroundFormatOf(presets[0]) &&
    one.width === width &&
    one.height === height &&
    one.bytes < bytes;
  const background = isBackground ? outputs.findLast(suitsCss) : undefined;
  if (!isImage || outputs[0].preset === BACKGROUND) return { ...picture, background };

  const own = outputs.filter(({ preset }) => preset === outputs[0].preset);
  // If an output has at least as many bytes as the original, offer the original instead. That works
  // only if the two look the same and browsers can show the original.
  const mayUseOriginal =
    looksLikeOriginal(presetOf(own[0])) && BROWSER_FORMATS.includes(original.format ?? "");
  const all = (hasSizes ? own : widestOf(own)).map((one) =>
    mayUseOriginal && one.bytes >= bytes ? { ...one, path: source, width, height, bytes } : one,
  );
  const distinct = new Map(worthOffering(all).map((one) => [`${one.format} ${one.path}`, one]));
  return { ...picture, candidates: [...distinct.values()], background };
}

/** Keeps the widest output of each format. */
export const widestOf = (outputs: Output[]): Output[] =>
  outputs.filter((a) => !outputs.some((b) => a.format === b.format && b.width > a.width));
