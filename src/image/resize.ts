/** Plans the resizes that a job's recipes need. Recipes that differ only in encoding share one. */
import { layOut } from "../plan/geometry.ts";
import type { Recipe } from "../plan/recipe.ts";
import { resizedInSrgb } from "./colour/step.ts";
import type { Decoded, Picture, Request } from "./decoders/picture.ts";
import type { Sharp } from "./sharp.ts";

export interface Resize extends Request {
  position: string;
  background: Recipe["background"];
  flattens: boolean;
  watermark: Recipe["watermark"];
  recipes: Recipe[];
}

export function planResizes(picture: Picture, recipes: Recipe[]): Resize[] {
  const resizes = new Map<string, Resize>();
  for (const [index, recipe] of recipes.entries()) {
    const { format, decode, background, watermark } = recipe;
    const layout = layOut(picture, picture.isVector ? { ...recipe, enlarge: true } : recipe);
    const animated = picture.frames > 1 && (format === "gif" || format === "webp");
    // sharp can search for the subject only when it crops a still picture.
    const searches = recipe.position === "attention" || recipe.position === "entropy";
    const position = searches && (animated || layout.mode !== "cover") ? "centre" : recipe.position;
    const flattens = picture.hasAlpha && format === "jpeg";
    const step = {
      layout,
      animated,
      decode,

      position,
      background,
      flattens,
      watermark,
    };

    // Raw pixels between the resize and the encoder would lose a GIF's palette.
    const isAlone = format === "gif";
    const usesBackground = flattens || layout.mode === "contain";
    const key = isAlone
      ? `${index}`
      : JSON.stringify({ ...step, background: usesBackground && background });
    if (!resizes.get(key)?.recipes.push(recipe)) resizes.set(key, { ...step, recipes: [recipe] });
  }
  return [...resizes.values()];
}

/** Gives the picture upright, in sRGB and at its output's size. */
export const resized = (decoded: Decoded, resize: Resize, picture: Picture): Promise<Sharp> =>
  resizedInSrgb(decoded, (image) => applyResize(image, resize, picture), {
    layout: resize.layout,
    isGrey: picture.isGrey,
  });

function applyResize(image: Sharp, resize: Resize, picture: Picture): Sharp {
  const { layout, position, flattens } = resize;
  const [r, g, b, alpha] = resize.background;
  const pads = layout.mode === "contain";
  // On a grey picture sharp would turn the background grey as well.
  if (picture.isGrey && (pads || flattens) && (r !== g || g !== b))
    image.pipelineColourspace("srgb");
  if (flattens) image.flatten({ background: { r, g, b } });
  return image.resize(layout.width, layout.height, {
    fit: layout.mode,
    position,
    withoutEnlargement: pads && layout.shrink === 1,
    ...(pads && { background: { r, g, b, alpha } }),
  });
}
