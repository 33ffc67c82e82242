/** Plans the resizes that a job's recipes need. Recipes that differ only in encoding share one. */
import { type Layout, layOut, upright } from "../plan/geometry.ts";
import type { Recipe } from "../plan/recipe.ts";
import { conversionOf, converted } from "./colour/step.ts";
import type { Decoded, Picture, Request } from "./decoders/picture.ts";
import { rawInput, toPixels, uprightInput } from "./pixels.ts";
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

/** The scaling of each layout, without its crop or padding. */
const SCALING = { fill: "fill", cover: "outside", contain: "inside" } as const;

function scale(image: Sharp, layout: Layout, { orientation = 1, squared }: Decoded): Sharp {
  const { mode, shrink } = layout;
  const side = (length: number): number => Math.max(1, Math.round(length / shrink));
  const isStretched = squared && mode !== "fill";
  const size = isStretched ? { width: side(squared.width), height: side(squared.height) } : layout;
  const { width, height } = upright(size, orientation);
  if (isStretched) return image.resize(width, height, { fit: "fill" });
  const withoutEnlargement = mode === "contain" && shrink === 1;
  return image.resize(width, height, { fit: SCALING[mode], withoutEnlargement });
}

/**
 * Gives the picture upright, resized and in sRGB. One that needs converting, turning or stretching
 * is scaled first, which leaves only the crop and the background, which is in sRGB.
 */
export async function resized(decoded: Decoded, resize: Resize, picture: Picture): Promise<Sharp> {
  const { colour, orientation = 1, squared, animation } = decoded;
  const image = "image" in decoded ? decoded.image : rawInput(decoded.pixels);
  const conversion = conversionOf(colour, picture.isGrey);
  if (!conversion && orientation === 1 && !squared) return applyResize(image, resize, picture);

  scale(image, resize.layout, decoded);
  const isDeep = "image" in decoded ? decoded.isDeep : decoded.pixels.data instanceof Uint16Array;
  const small = await (conversion ? converted(image, conversion, isDeep) : toPixels(image));
  return applyResize(await uprightInput(small, orientation, animation), resize, picture);
}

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
