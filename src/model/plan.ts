/** Works out which outputs a source gets, before any is rendered. */
import { pathFilter } from "./filter.ts";
import { type Format, outputType, splitName } from "./formats.ts";
import { shortHash } from "./hash.ts";
import { distinctNames, type Fold, toPattern } from "./naming.ts";
import type { Preset } from "./settings.ts";
import type { Recipe, Rgba, Source } from "./types.ts";
import { type Size, WHITE } from "./values.ts";

/** One planned output. */
export interface Target {
  pattern: string;
  recipe: Recipe;
  /** Changes when the recipe or the renderer does. */
  key: string;
  preset?: string;
}

/** An option that cannot affect the output takes a fixed value, so changing it renders nothing. */
function recipeFor(preset: Preset, { width, height }: Size, format: Format): Recipe {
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

export type Planner = (source: Source) => Target[];

export function planner(presets: Preset[], renderer: string, fold: Fold): Planner {
  const allFormats = [...new Set(presets.flatMap(({ format }) => format))];
  const renamedIn = new WeakMap<readonly string[], Map<string, string>>();
  const compiled = presets.map((preset) => {
    const recipes = new Map<string, { recipe: Recipe; key: string }>();
    const variant = (size: Size, format: Format): { recipe: Recipe; key: string } => {
      let known = recipes.get(size.label + format);
      if (!known) {
        const recipe = recipeFor(preset, size, format);
        known = { recipe, key: shortHash(renderer + JSON.stringify(recipe)) };
        recipes.set(size.label + format, known);
      }
      return known;
    };
    const sizes = [...new Map(preset.size.map((size) => [size.label, size])).values()];
    return { ...preset, sizes, variant, applies: pathFilter(preset) };
  });

  const renamesAmong = (siblings: readonly string[]): Map<string, string> => {
    const renamed = renamedIn.get(siblings) ?? distinctNames(siblings, allFormats, fold);
    renamedIn.set(siblings, renamed);
    return renamed;
  };

  return (source) => {
    const { dir, name, extension: srcext } = splitName(source.name);
    const file = source.name.slice(dir ? dir.length + 1 : 0);
    const applying = compiled.filter(({ applies }) => applies(source.name));
    const targets: Target[] = [];
    for (const { preset, name: custom, format: formats, sizes, variant } of applying) {
      const suffix = (applying.length > 1 ? "_{preset}" : "") + (sizes.length > 1 ? "_{size}" : "");
      const template = custom ?? `{dir}/{name}_thumb${suffix}.{ext}`;
      for (const wanted of formats) {
        const { format, extension: ext } = outputType(srcext, wanted);
        let distinct: string | undefined;
        if (!custom && source.siblings)
          distinct = renamesAmong(source.siblings).get(`${file}/${ext}`);
        // A URL has no listing to show whether a rival exists, so it always makes room for one.
        else if (!custom && ext !== srcext) distinct = file;
        for (const size of sizes) {
          const values = {
            dir,
            name: distinct ?? name,
            ext,
            srcext,
            size: size.label,
            preset: preset ?? "",
          };
          const target = { pattern: toPattern(template, values), ...variant(size, format), preset };
          const isRepeat = targets.some(
            ({ pattern, key }) => pattern === target.pattern && key === target.key,
          );
          if (!isRepeat) targets.push(target);
        }
      }
    }
    return targets;
  };
}
