/** Decides which sizes to make of each of a site's pictures, in the form of presets for one run. */

import { pictureProblem } from "../options/picture-problem.ts";
import type { Config } from "../options/schema.ts";
import { asFlag, badOption, checkValues, type Preset } from "../options/settings.ts";
import type { Size } from "../plan/recipe.ts";

/** The defaults of `thumbs html`. One format needs no `<picture>`, so selectors like `p > img` still match. */
export const SITE_DEFAULTS: Config = {
  format: "webp",
  name: "{dir}/{name}-{srcext}-{width}-{hash}.{ext}",
};

/** The preset of CSS backgrounds. A user's own preset cannot have a dot in its name. */
export const BACKGROUND = "css.background";

const ofWidth = (width: number): Size => ({ label: `${width}x`, width });
const NARROW_SIZES = [400, 800, 1200].map(ofWidth);
/** A wide photo gets more than 1600 px, up to the area of a full HD screen, so a panorama stays sharp. */
const PHOTO_SIZES = [...NARROW_SIZES, { ...ofWidth(1600), area: 1920 * 1080 }];
/** A diagram or screenshot keeps its own size, because shrinking it would blur its text. */
const GRAPHIC_SIZES = [...NARROW_SIZES, ofWidth(1600), { label: "original", scale: 1 }];

/** How a site uses one picture. */
export interface PictureUse {
  isGraphic: boolean;
  isImage: boolean;
  /** Whether some `<img>` has `sizes`, and so can choose among several widths. */
  hasSizes: boolean;
  isBackground: boolean;
}

/** Lists the sizes to make. `chosen` is the user's `--size`. A tag without `sizes` needs only the widest. */
function sizesFor(
  chosen: Size[] | undefined,
  { isGraphic, hasSizes }: Partial<PictureUse>,
): Size[] {
  if (!chosen) return (isGraphic ? GRAPHIC_SIZES : PHOTO_SIZES).slice(hasSizes ? 0 : -1);
  const isNarrower = (a: Size): boolean =>
    chosen.some((b) => a.height === b.height && Number(b.width) > Number(a.width));
  return hasSizes ? chosen : chosen.filter((size) => !isNarrower(size));
}

/** Backgrounds have no fallback, so they take WebP if it is asked for, since every browser reads it. */
export const backgroundFormatOf = ({ format }: Preset): "webp" | "avif" | undefined =>
  (["webp", "avif"] as const).find((one) => format.includes(one));

/** Sprites and `background-size: auto` depend on each pixel's place, so only the encoding changes. */
function backgroundPreset(model: Preset): Preset {
  const { name, quality, lossless, effort, gamut, metadata } = model;
  const config: Config = { size: "original", format: backgroundFormatOf(model) };
  const [plain] = checkValues(config, String).presets;
  return { ...plain, name, quality, lossless, effort, gamut, metadata, preset: BACKGROUND };
}

/** Returns the run's presets, each limited to the pictures that need it, with the backgrounds' last. */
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
      // A srcset of `2x` would override `sizes`, and change the picture's box.
      density: undefined,
      size: sizesFor(preset.hasSize ? preset.size : undefined, kind),
      onlyFor,
    }));
  });
  // Options such as `--fit cover` need a size with both sides, which the default sizes lack.
  const problem = ofImages.map((preset) => pictureProblem(preset, asFlag)).find(Boolean);
  if (problem) throw badOption(problem);
  const onlyFor = sourcesWhere(({ isBackground }) => isBackground);
  return [...ofImages, { ...backgroundPreset(presets[0]), onlyFor }].filter(
    (preset) => preset.onlyFor.size > 0,
  );
}
