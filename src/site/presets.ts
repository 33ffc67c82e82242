/** Decides which sizes to make of each of a site's pictures, in the form of presets for one run. */

import { pictureProblem } from "../options/picture-problem.ts";
import type { Config } from "../options/schema.ts";
import { asFlag, badOption, checkValues, type Preset } from "../options/settings.ts";
import type { Size } from "../plan/recipe.ts";

/**
 * The default options of `thumbs html`. There is only one format, so that no `<img>` needs to be
 * wrapped in a `<picture>`, and CSS selectors like `p > img` still match.
 */
export const SITE_DEFAULTS: Config = {
  format: "webp",
  name: "{dir}/{name}-{srcext}-{width}-{hash}.{ext}",
};

/**
 * The name of the preset for CSS backgrounds. It cannot clash with a user's preset, because those
 * names cannot contain a dot.
 */
export const BACKGROUND = "css.background";

const ofWidth = (width: number): Size => ({ label: `${width}x`, width });
const NARROW_SIZES = [400, 800, 1200].map(ofWidth);
/**
 * The default sizes of a photo. The largest size is normally 1600 px wide. A panorama may be made
 * wider than that so that it stays sharp, as long as it has no more pixels than a full HD screen.
 */
const PHOTO_SIZES = [...NARROW_SIZES, { ...ofWidth(1600), area: 1920 * 1080 }];
/**
 * The default sizes of a diagram or screenshot. They include its original size, because shrinking
 * it would blur its text.
 */
const GRAPHIC_SIZES = [...NARROW_SIZES, ofWidth(1600), { label: "original", scale: 1 }];

/** How a site uses one picture. */
export interface PictureUse {
  isGraphic: boolean;
  isImage: boolean;
  /** Whether some `<img>` has `sizes`, and so can choose among several widths. */
  hasSizes: boolean;
  isBackground: boolean;
}

/**
 * Lists the sizes to make of a picture. `chosen` is the user's `--size`. If no tag of the picture
 * has a `sizes` attribute, only the widest size is needed.
 */
function sizesFor(
  chosen: Size[] | undefined,
  { isGraphic, hasSizes }: Partial<PictureUse>,
): Size[] {
  if (!chosen) return (isGraphic ? GRAPHIC_SIZES : PHOTO_SIZES).slice(hasSizes ? 0 : -1);
  const isNarrower = (a: Size): boolean =>
    chosen.some((b) => a.height === b.height && Number(b.width) > Number(a.width));
  return hasSizes ? chosen : chosen.filter((size) => !isNarrower(size));
}

/**
 * Returns the format for CSS backgrounds, or undefined if `--format` has neither WebP nor AVIF.
 * WebP is preferred, because a background has no fallback format and every browser reads WebP.
 */
export const backgroundFormatOf = ({ format }: Preset): "webp" | "avif" | undefined =>
  (["webp", "avif"] as const).find((one) => format.includes(one));

/**
 * Returns the preset for CSS backgrounds. It keeps the original size, and takes only the file name
 * and the encoding options from `model`. Sprites and `background-size: auto` would break if any
 * pixel moved.
 */
function backgroundPreset(model: Preset): Preset {
  const { name, quality, lossless, effort, gamut, metadata } = model;
  const config: Config = { size: "original", format: backgroundFormatOf(model) };
  const [plain] = checkValues(config, String).presets;
  return { ...plain, name, quality, lossless, effort, gamut, metadata, preset: BACKGROUND };
}

/**
 * Returns the presets for the run, each limited to the pictures that need it. The preset for CSS
 * backgrounds comes last.
 */
export function sitePresets(presets: Preset[], uses: Map<string, PictureUse>): Preset[] {
  const sourcesWhere = (test: (use: PictureUse) => boolean): Set<string> =>
    new Set([...uses].filter(([, use]) => test(use)).map(([source]) => source));
  const kinds = [false, true].flatMap((isGraphic) =>
    [false, true].map((hasSizes) => ({ isGraphic, hasSizes })),
  );
  const ofImages = kinds.flatMap((kind) => {
    const onlyFor = sourcesWhere(
      (use) => use.isImage && use.isGraphic === kind.isGraphic && use.hasSizes === kind.hasSizes,
    );
    return presets.map((preset) => ({
      ...preset,
      // `--density` is ignored, because a `2x` entry in a srcset would override `sizes` and change
      // the size at which the picture is shown.
      density: undefined,
      size: sizesFor(preset.hasSize ? preset.size : undefined, kind),
      onlyFor,
    }));
  });
  // Check the options again now that the sizes are known. Options such as `--fit cover` need both a
  // width and a height, and the default sizes have no height.
  const problem = ofImages.map((preset) => pictureProblem(preset, asFlag)).find(Boolean);
  if (problem) throw badOption(problem);
  const onlyFor = sourcesWhere(({ isBackground }) => isBackground);
  return [...ofImages, { ...backgroundPreset(presets[0]), onlyFor }].filter(
    (preset) => preset.onlyFor.size > 0,
  );
}
