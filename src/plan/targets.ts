/** Works out which outputs a source gets, before any is rendered. */

import { remembered } from "../basics/collections.ts";
import { shortHash } from "../basics/hash.ts";
import { splitName } from "../basics/paths.ts";
import { METADATA_VERSION } from "../basics/version.ts";
import { outputType } from "./extensions.ts";
import { pathFilter } from "./filter.ts";
import type { Format } from "./formats.ts";
import { distinctNames, type Fold, patternMaker, rankOf } from "./naming.ts";
import { type PictureOptions, type Recipe, recipeFor, type Size } from "./recipe.ts";

/** The outputs that the sources which match its globs get. */
export interface OutputOptions extends PictureOptions {
  size: Size[];
  format: (Format | "auto")[];
  name?: string;
  include: string[];
  exclude: string[];
  /** Undefined where there are no presets. */
  preset?: string;
}

/** What planning needs to know of a source. */
export interface Named {
  /** The relative path that its outputs are named after. */
  name: string;
  /** The pictures beside it, one of which may want the same output name. */
  siblings?: readonly string[];
  /** The other columns of its row in a table. They travel into its result. */
  columns?: Record<string, unknown>;
}

/** One planned output. */
export interface Target {
  pattern: string;
  recipe: Recipe;
  /** Changes when the recipe or the renderer does. */
  key: string;
  preset?: string;
}

/** One size in one format. Sources of one extension share it, and differ only in the pattern. */
interface Variant extends Omit<Target, "pattern"> {
  size: string;
  ext: string;
}

/** Gives a preset's distinct variants for a source extension. */
function variantLister(preset: OutputOptions, renderer: string): (srcext: string) => Variant[] {
  const byExtension = new Map<string, Variant[]>();
  const list = (srcext: string): Variant[] => {
    const distinct = new Map<string, Variant>();
    for (const { format, extension: ext } of preset.format.map((wanted) =>
      outputType(srcext, wanted),
    )) {
      for (const size of preset.size) {
        const recipe = recipeFor(preset, size, format);
        const tags = recipe.metadata === "none" ? "" : METADATA_VERSION;
        const key = shortHash(renderer + JSON.stringify(recipe) + tags);
        distinct.set(`${size.label}.${ext}`, {
          recipe,
          key,
          preset: preset.preset,
          size: size.label,
          ext,
        });
      }
    }
    return [...distinct.values()];
  };
  return (srcext) => remembered(byExtension, srcext, list);
}

export function planner(
  presets: OutputOptions[],
  renderer: string,
  fold: Fold,
): (source: Named) => Target[] {
  const allFormats = [...new Set(presets.flatMap(({ format }) => format))];
  const renamedIn = new WeakMap<readonly string[], Map<string, string>>();
  const renamesAmong = (siblings: readonly string[]): Map<string, string> =>
    distinctNames(siblings, allFormats, fold);

  const compiled = presets.map((preset) => {
    const size = new Set(preset.size.map(({ label }) => label)).size > 1 ? "_{size}" : "";
    return {
      isDefault: preset.name === undefined,
      hasSourceExtension: preset.name?.includes("{srcext}"),
      applies: pathFilter(preset),
      variantsFor: variantLister(preset, renderer),
      alone: patternMaker(preset.name ?? `{dir}/{name}_thumb${size}.{ext}`),
      amongOthers: patternMaker(preset.name ?? `{dir}/{name}_thumb_{preset}${size}.{ext}`),
    };
  });

  return (source) => {
    const { dir, name: plain, extension: srcext } = splitName(source.name);
    const file = source.name.slice(dir ? dir.length + 1 : 0);
    const distinctName = (ext: string): string => {
      // A URL has no listing to show whether a namesake exists, so it keeps its extension.
      if (!source.siblings) return ext === srcext ? plain : file;
      const renamed = remembered(renamedIn, source.siblings, renamesAmong);
      return (renamed.size > 0 && renamed.get(`${file}/${ext}`)) || plain;
    };
    const applying = compiled.filter(({ applies }) => applies(source.name));
    const lists = applying.map(
      ({ isDefault, hasSourceExtension, variantsFor, alone, amongOthers }) =>
        variantsFor(srcext).map(({ recipe, key, preset, size, ext }): Target => {
          // a.cr2 or a.mov gets another output name when a.jpg exists, under any template.
          const avoidsNamesakes =
            isDefault || (!hasSourceExtension && source.siblings && rankOf(file) >= 0);
          const name = avoidsNamesakes ? distinctName(ext) : plain;
          const toPattern = applying.length > 1 ? amongOthers : alone;
          return {
            pattern: toPattern(
              { dir, name, ext, srcext, size, preset: preset ?? "" },
              source.columns,
            ),
            recipe,
            key,
            preset,
          };
        }),
    );
    return lists.length === 1 ? lists[0] : lists.flat();
  };
}
