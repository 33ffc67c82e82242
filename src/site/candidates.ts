/** Which files a page offers for a picture. */
import type { Dimensions } from "../plan/geometry.ts";
import { shownSize } from "../report/picture.ts";
import type { ImageRecord, Output } from "../report/results.ts";

const BROWSER_FORMATS = ["jpeg", "png", "gif", "webp", "avif", "bmp", "ico"];

export interface SitePicture {
  /** These three are the original's. After a crop, only its width is. */
  format?: string;
  bytes: number;
  natural: Dimensions;
  candidates: Output[];
  /** The paths of all its outputs. */
  made: string[];
}

interface Edits extends Partial<Record<"watermark" | "aspect" | "trim" | "margin", unknown>> {
  preset?: string;
  fit: string;
}

/**
 * Takes the first preset's outputs. One that is no lighter gives way to an original that shows the
 * same, and any to a wider one that is as light: a graphic often grows when it is made smaller.
 */
export function pictureOf(
  { source, width, height, bytes, outputs }: ImageRecord & { source: string },
  format: string | undefined,
  presets: Edits[],
  hasSizes: boolean,
): SitePicture {
  const own = outputs.filter(({ preset }) => preset === outputs[0].preset);
  const edits = presets.find(({ preset }) => preset === own[0].preset) ?? presets[0];
  const keepsShape = !edits.aspect && !edits.trim && !edits.margin && /side$/.test(edits.fit);
  const mayUseOriginal = keepsShape && !edits.watermark && BROWSER_FORMATS.includes(format ?? "");
  const all = (hasSizes ? own : widestOf(own)).map((one) =>
    mayUseOriginal && one.bytes >= bytes ? { ...one, path: source, width, height, bytes } : one,
  );
  const beats = (a: Output, b: Output): boolean =>
    a.format === b.format && a.width > b.width && a.bytes <= b.bytes;
  const best = all.filter((output) => !all.some((other) => beats(other, output)));
  const candidates = [...new Map(best.map((one) => [`${one.format} ${one.path}`, one])).values()];
  const natural = keepsShape ? { width, height } : shownSize(widestOf(own)[0], { width });
  return { format, bytes, natural, candidates, made: outputs.map(({ path }) => path) };
}

export const widestOf = (outputs: Output[]): Output[] =>
  outputs.filter((a) => !outputs.some((b) => a.format === b.format && b.width > a.width));
