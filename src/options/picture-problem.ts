/** Finds picture options that are each valid, but cannot be used together. */
import type { Format } from "../plan/formats.ts";
import { layOut } from "../plan/geometry.ts";
import { PLAIN_RECIPE, type RecipeOptions, type Size } from "../plan/recipe.ts";

interface PresetOutputs extends RecipeOptions {
  size: Size[];
  format: (Format | "auto")[];
}

/**
 * Returns the error message, if there is a problem. `spell` turns an option's key into the name
 * that the user wrote.
 */
export function pictureProblem(
  preset: PresetOutputs,
  spell: (key: string) => string = (key) => key,
): string | undefined {
  const isOnly = (wanted: Format): boolean => preset.format.every((format) => format === wanted);
  if (preset.lossless && isOnly("jpeg"))
    return `${spell("lossless")}: expected a format with a lossless mode, got jpeg`;
  if (preset.gamut === "p3" && isOnly("gif"))
    return `${spell("gamut")}: expected a format that holds a profile, got gif`;
  if (preset.watermark && preset.watermarkText)
    return `${spell("watermark")} cannot be used with ${spell("watermarkText")}; choose the logo or the text`;
  const problem = preset.margin && marginProblem(preset, spell);
  return problem ? `${spell("margin")}: ${problem}` : undefined;
}

function marginProblem(preset: PresetOutputs, spell: (key: string) => string): string | undefined {
  const { fit, aspect, margin } = preset;
  if (fit !== "contain" && fit !== "cover")
    return `it needs a box of a fixed size; set ${spell("fit")} to contain or cover`;
  for (const { label, ...box } of preset.size.filter(({ scale }) => !scale)) {
    if (!aspect && !(box.width && box.height))
      return `it needs a ${spell("size")} with both sides, or ${spell("aspect")}, got ${label}`;
    try {
      // Lay out a dummy 1 × 1 source to see whether the margin fits. The box's width and height are
      // both fixed here, so the source's size does not matter.
      layOut({ width: 1, height: 1 }, { ...PLAIN_RECIPE, ...box, fit, aspect, margin });
    } catch (error) {
      return (error as Error).message;
    }
  }
  return undefined;
}
