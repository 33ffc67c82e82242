/** Works out which outputs a source gets, before any is rendered. */

import { remembered } from "../basics/collections.ts";
import { shortHash } from "../basics/hash.ts";
import { splitName } from "../basics/paths.ts";
import { EDIT_VERSION, ENCODER_VERSIONS, METADATA_VERSION } from "../basics/version.ts";
import { outputType } from "./extensions.ts";
import { pathFilter } from "./filter.ts";
import type { Format } from "./formats.ts";
import { formatByExtension } from "./input-formats.ts";
import { distinctNames, type Fold, patternMaker, rankOf } from "./naming.ts";
import { type Recipe, type RecipeOptions, recipeFor, type Size, svgCopyRecipe } from "./recipe.ts";

/** One preset: the outputs to make for each source that matches its globs. */
export interface OutputOptions extends RecipeOptions {
  size: Size[];
  format: (Format | "auto")[];
  density?: number[];
  svg?: "draw" | "keep";
  name?: string;
  include: string[];
  exclude: string[];
  /** If set, only the sources with these names get the outputs. */
  onlyFor?: ReadonlySet<string>;
  /** The preset's name, or undefined if the run has no presets. */
  preset?: string;
}

/** What the planner needs to know about a source. */
export interface Named {
  /** The relative path that its outputs are named after. */
  name: string;
  /**
   * The file names of the pictures in the same folder, whose outputs could clash with this
   * source's.
   */
  siblings?: readonly string[];
  /**
   * If the source came from a row of a table such as a CSV file: the row's other cells, by column
   * name.
   */
  columns?: Record<string, unknown>;
}

/** One planned output. */
export interface Target {
  /** The output's path. Tokens such as `{width}` are filled in after rendering. */
  pattern: string;
  recipe: Recipe;
  /**
   * A hash of the recipe and the renderer's version. An existing output is stale if it was made
   * with a different hash.
   */
  key: string;
  preset?: string;
  /**
   * With the `density` option: the factor by which this output's size was multiplied, such as 2.
   */
  density?: number;
}

/**
 * One combination of size, density and format. The list of variants is computed once for each
 * source extension, and reused for all sources with that extension.
 */
interface Variant extends Omit<Target, "pattern"> {
  size: string;
  ext: string;
}

/**
 * Returns the versions of the optional rendering steps that this recipe uses, as one string.
 * Raising a step's version then makes only the outputs that use that step stale.
 */
function stepVersions({ metadata, format, trim, watermark, fit, margin }: Recipe): string {
  const isMarkedOnPadding = watermark && (fit === "contain" || margin);
  return [
    metadata === "none" ? "" : METADATA_VERSION,
    ENCODER_VERSIONS[format],
    trim || isMarkedOnPadding ? EDIT_VERSION : "",
  ].join("");
}

/** Lists a preset's distinct variants for the sources that have the extension `srcext`. */
function variantsOf(preset: OutputOptions, srcext: string, renderer: string): Variant[] {
  const variant = (recipe: Recipe, size: string, ext: string, density?: number): Variant => {
    const key = shortHash(renderer + JSON.stringify(recipe) + stepVersions(recipe));
    return { recipe, key, preset: preset.preset, density, size, ext };
  };
  if (preset.svg === "keep" && formatByExtension(srcext)?.name === "svg")
    return [variant(svgCopyRecipe(preset), "original", srcext)];

  const distinct = new Map<string, Variant>();
  for (const wanted of preset.format) {
    const { format, extension } = outputType(srcext, wanted);
    for (const size of preset.size) {
      for (const density of preset.density?.toSorted((a, b) => a - b) ?? [undefined]) {
        const recipe = atDensity(recipeFor(preset, size, format), density);
        const label = `${size.label}@${density}.${extension}`;
        distinct.set(label, variant(recipe, size.label, extension, density));
      }
    }
  }
  return [...distinct.values()];
}

/**
 * Multiplies a recipe's width, height, scale and margin by `density`. A margin under 1 is a
 * fraction, so it is left alone.
 */
function atDensity(recipe: Recipe, density = 1): Recipe {
  const { width, height, scale, margin } = recipe;
  const times = (pixels?: number): number | undefined =>
    pixels && Math.max(1, Math.round(pixels * density));
  return {
    ...recipe,
    width: times(width),
    height: times(height),
    scale: scale && scale * density,
    margin: margin && margin < 1 ? margin : times(margin),
  };
}

/**
 * Returns the file name template for one variant. `isAmongOthers` is true if several presets match
 * the source, in which case the default template includes the preset's name.
 */
function templateOf(
  preset: OutputOptions,
  { recipe, density = 1 }: Variant,
  isAmongOthers: boolean,
): string {
  const hasSizes = !recipe.copiesSvg && new Set(preset.size.map(({ label }) => label)).size > 1;
  const template =
    preset.name ??
    `{dir}/{name}_thumb${isAmongOthers ? "_{preset}" : ""}${hasSizes ? "_{size}" : ""}.{ext}`;
  const extension = /\.[^./]+$/;
  // A template may end in a fixed extension such as .webp. That would be wrong for a copied SVG, so
  // the extension is replaced with {ext}.
  if (recipe.copiesSvg) return template.replace(extension, ".{ext}");
  const tellsDensitiesApart = /\{(width|height|hash)\}/.test(template);
  return density === 1 || tellsDensitiesApart
    ? template
    : template.replace(extension, `@${density}x$&`);
}

/** Returns a function that lists the outputs of one source. */
export function planner(
  presets: OutputOptions[],
  renderer: string,
  fold: Fold,
): (source: Named) => Target[] {
  const compiled = presets.map((preset) => {
    const matchesGlobs = pathFilter(preset);
    const byExtension = new Map<string, ReturnType<typeof list>>();
    const list = (srcext: string) =>
      variantsOf(preset, srcext, renderer).map((variant) => ({
        ...variant,
        alone: patternMaker(templateOf(preset, variant, false)),
        amongOthers: patternMaker(templateOf(preset, variant, true)),
      }));
    return {
      isDefault: preset.name === undefined,
      hasSourceExtension: preset.name?.includes("{srcext}"),
      applies: (name: string) => preset.onlyFor?.has(name) !== false && matchesGlobs(name),
      variantsFor: (srcext: string) => remembered(byExtension, srcext, list),
    };
  });
  const outputExtensions = (srcext: string): string[] =>
    compiled.flatMap(({ variantsFor }) => variantsFor(srcext).map(({ ext }) => ext));
  const renamedIn = new WeakMap<readonly string[], Map<string, string>>();
  const renamesAmong = (siblings: readonly string[]): Map<string, string> =>
    distinctNames(siblings, outputExtensions, fold);

  return (source) => {
    const { dir, name: plain, extension: srcext } = splitName(source.name);
    const file = source.name.slice(dir ? dir.length + 1 : 0);
    const distinctName = (ext: string): string => {
      // A URL has no folder listing, so we cannot tell whether a.png lies beside a.jpg. To be safe,
      // `{name}` includes the source's extension whenever the output's extension differs.
      if (!source.siblings) return ext === srcext ? plain : file;
      const renamed = remembered(renamedIn, source.siblings, renamesAmong);
      return (renamed.size > 0 && renamed.get(`${file}/${ext}`)) || plain;
    };
    const applying = compiled.filter(({ applies }) => applies(source.name));
    const lists = applying.map(({ isDefault, hasSourceExtension, variantsFor }) =>
      variantsFor(srcext).map(
        ({ recipe, key, preset, density, size, ext, alone, amongOthers }): Target => {
          // Decide whether to change `{name}` when this source's output would clash with another's.
          // With the default template, we always do. With a custom template, we do so only if the
          // source is a RAW file, video or PDF (such as a.cr2 beside a.jpg) and the template has no
          // {srcext}.
          const avoidsClashes =
            isDefault || (!hasSourceExtension && source.siblings && rankOf(file) >= 0);
          const name = avoidsClashes ? distinctName(ext) : plain;
          const toPattern = applying.length > 1 ? amongOthers : alone;
          const pattern = toPattern(
            { dir, name, ext, srcext, size, preset: preset ?? "" },
            source.columns,
          );
          return { pattern, recipe, key, preset, density };
        },
      ),
    );
    return lists.length === 1 ? lists[0] : lists.flat();
  };
}
