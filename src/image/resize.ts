/** Plans the resizes that a job's recipes need. Recipes that differ only in encoding share one. */
import { type Layout, layOut, upright } from "../plan/geometry.ts";
import type { Recipe, Rgba } from "../plan/recipe.ts";
import { conversionOf, converted, inP3 } from "./colour/step.ts";
import type { Decoded, Picture, Request } from "./decoders/picture.ts";
import type { Resized } from "./frames.ts";
import { mapFrames, rawInput, uprightInput } from "./pixels.ts";
import type { Sharp } from "./sharp.ts";

export interface Resize
  extends Request,
    Pick<Recipe, "position" | "background" | "watermark" | "trim" | "sharpen"> {
  flattens: boolean;
  /** A wide-gamut source comes out in Display P3. */
  keepsWide: boolean;
  recipes: Recipe[];
}

export function planResizes(picture: Picture, recipes: Recipe[]): Resize[] {
  const resizes = new Map<string, Resize>();
  for (const [index, recipe] of recipes.entries()) {
    const step = planResize(picture, recipe);
    // Raw pixels between the resize and the encoder would lose a GIF's palette. A trimmed picture's
    // layout is not known yet.
    const isAlone = recipe.format === "gif" || recipe.trim;
    const background = usesBackground(step) && step.background;
    const key = isAlone ? `${index}` : JSON.stringify({ ...step, background, recipes: undefined });
    const shared = resizes.get(key);
    if (shared) shared.recipes.push(recipe);
    else resizes.set(key, step);
  }
  return [...resizes.values()];
}

export function planResize(picture: Picture, recipe: Recipe): Resize {
  const { format, decode, background, watermark, trim, sharpen } = recipe;
  const layout = layOut(picture, picture.isVector ? { ...recipe, enlarge: true } : recipe);
  const animated = picture.frames > 1 && (format === "gif" || format === "webp");
  // sharp can search for the subject only when it crops a still picture.
  const searches = recipe.position === "attention" || recipe.position === "entropy";
  return {
    ...{ layout, animated, decode, background, watermark, trim, sharpen },
    position: searches && (animated || layout.mode !== "cover") ? "centre" : recipe.position,
    flattens: picture.hasAlpha && format === "jpeg",
    // sharp takes no profile with an animation's raw frames.
    keepsWide: recipe.gamut === "p3" && !animated,
    recipes: [recipe],
  };
}

const usesBackground = ({ flattens, layout }: Resize): boolean =>
  flattens || layout.mode === "contain" || Boolean(layout.margin);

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
 * Gives the picture upright, resized and in its output's colours. One that needs converting, turning,
 * stretching or sharpening is scaled first, so that none of these touches the crop or the background.
 */
export async function resized(
  decoded: Decoded,
  resize: Resize,
  { isGrey }: Pick<Picture, "isGrey">,
): Promise<Resized> {
  const { colour, orientation = 1, squared } = decoded;
  const animation = resize.animated ? decoded.animation : undefined;
  const conversion = conversionOf(colour, isGrey, resize.keepsWide);
  const { isP3 } = conversion;
  let image = "image" in decoded ? decoded.image : rawInput(decoded.pixels);
  if (conversion.convert || orientation !== 1 || squared || resize.sharpen) {
    const isDeep = "image" in decoded ? decoded.isDeep : decoded.pixels.data instanceof Uint16Array;
    let small = await converted(scale(image, resize.layout, decoded), conversion, isDeep);
    if (resize.sharpen)
      small = await mapFrames(small, animation, (frame) => rawInput(frame).sharpen());
    image = await uprightInput(small, orientation, animation);
  }
  const background = isP3 ? colourInP3(resize.background) : resize.background;
  return { image: place(image, resize, background, isGrey), animation, isP3 };
}

function colourInP3([red, green, blue, alpha]: Rgba): Rgba {
  const { data } = inP3({ data: Buffer.of(red, green, blue), width: 1, height: 1, channels: 3 });
  return [data[0], data[1], data[2], alpha];
}

function place(image: Sharp, resize: Resize, [r, g, b, alpha]: Rgba, isGrey: boolean): Sharp {
  const { layout, position, flattens } = resize;
  const { margin } = layout;
  const background = { r, g, b, alpha };
  const pads = layout.mode === "contain";
  // On a grey picture sharp would turn the background grey as well.
  if (isGrey && usesBackground(resize) && (r !== g || g !== b)) image.pipelineColourspace("srgb");
  if (flattens) image.flatten({ background: { r, g, b } });
  image.resize(layout.width, layout.height, {
    fit: layout.mode,
    position,
    withoutEnlargement: pads && layout.shrink === 1,
    ...(pads && { background }),
  });
  return margin
    ? image.extend({ top: margin, right: margin, bottom: margin, left: margin, background })
    : image;
}
