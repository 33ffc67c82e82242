/**
 * Plans and carries out the resizes that a job's recipes need. Recipes that differ only in their
 * encoding share one resize.
 */
import { type Dimensions, type Layout, layOut, upright } from "../plan/geometry.ts";
import type { Edits, Recipe, Rgba, Watermark } from "../plan/recipe.ts";
import { filteredWithAlpha, isOpaque } from "./alpha.ts";
import { conversionOf, inP3, pixelsToConvert } from "./colour/step.ts";
import { cropAt, isFocalPoint, isSearch } from "./crop.ts";
import type { Decoded, Picture, Request } from "./decoders/picture.ts";
import type { Resized } from "./frames.ts";
import {
  type Animation,
  mapFrames,
  type Pixels,
  rawInput,
  toPixels,
  uprightInput,
} from "./pixels.ts";
import type { Sharp } from "./sharp.ts";
import type { Area } from "./trim/border.ts";

export interface PlacedWatermark extends Watermark {
  /** The part of the output that the logo has to stay within. */
  photo: Area;
}

/** One scaled, cropped and padded version of a picture, and the recipes that encode it. */
export interface Resize
  extends Request,
    Omit<Edits, "margin">,
    Pick<Recipe, "position" | "background"> {
  watermark: PlacedWatermark | undefined;
  flattens: boolean;
  /** Whether a wide-gamut source is converted to Display P3 instead of sRGB. */
  keepsWide: boolean;
  recipes: Recipe[];
}

export function planResizes(picture: Picture, recipes: Recipe[]): Resize[] {
  const resizes = new Map<string, Resize>();
  for (const [index, recipe] of recipes.entries()) {
    const step = planResize(picture, recipe);
    const background = usesBackground(step) && step.background;
    // GIF outputs and trimmed outputs each get a resize of their own. A shared resize passes
    // through raw pixels, which could change a GIF's bytes. A trimmed picture's layout is not known
    // yet, so it cannot be compared with others.
    const isAlone = recipe.format === "gif" || recipe.trim;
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
  const isForCrops = isSearch(recipe.position) || isFocalPoint(recipe.position);
  const position = isForCrops && layout.mode !== "cover" ? "centre" : recipe.position;
  return {
    ...{ layout, animated, decode, background, trim, sharpen },
    position,
    watermark: watermark && { ...watermark, photo: photoArea(picture, layout, position) },
    flattens: picture.hasAlpha && format === "jpeg",
    // An animation stays sRGB, because sharp cannot attach a profile to its raw frames.
    keepsWide: recipe.gamut === "p3" && !animated,
    recipes: [recipe],
  };
}

/** Returns the part of an output that the picture covers, without the padding and the margin. */
function photoArea(picture: Dimensions, layout: Layout, position: string): Area {
  const { mode, shrink, margin = 0 } = layout;
  const span = (side: "width" | "height", start: string, end: string): [number, number] => {
    const scaled = Math.max(1, Math.round(picture[side] / shrink));
    const length = mode === "contain" ? Math.min(scaled, layout[side]) : layout[side];
    const share = position.includes(start) ? 0 : position.includes(end) ? 1 : 0.5;
    return [margin + Math.floor(share * (layout[side] - length)), length];
  };
  const [left, width] = span("width", "left", "right");
  const [top, height] = span("height", "top", "bottom");
  return { left, top, width, height };
}

const usesBackground = ({ flattens, layout }: Resize): boolean =>
  flattens || layout.mode === "contain" || Boolean(layout.margin);

/**
 * For each layout mode, the `fit` that makes sharp scale the picture without cropping or padding
 * it.
 */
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
 * Returns the picture upright, resized and converted to the output's colour space. Most pictures
 * need only one call to sharp. A picture that needs extra steps, such as a colour conversion, is
 * scaled first and cropped or padded last. The extra steps then work on few pixels and do not touch
 * the background.
 */
export async function resized(
  decoded: Decoded,
  resize: Resize,
  { isGrey, isVector }: Pick<Picture, "isGrey" | "isVector">,
): Promise<Resized> {
  const { colour, orientation = 1, squared } = decoded;
  const { layout, position, sharpen } = resize;
  const animation = resize.animated ? decoded.animation : undefined;
  const conversion = conversionOf(colour, isGrey, resize.keepsWide);
  const { isP3, convert } = conversion;
  const isTransparent = "image" in decoded ? decoded.isTransparent : !isOpaque(decoded.pixels);
  const isResampled = !isVector && (layout.shrink !== 1 || squared);
  const mayGetRim = isTransparent && isResampled && !resize.flattens;
  const needsOwnCrop =
    isFocalPoint(position) || (isSearch(position) && (animation || isTransparent));

  let image = "image" in decoded ? decoded.image : rawInput(decoded.pixels);
  if (convert || orientation !== 1 || squared || sharpen || mayGetRim || needsOwnCrop) {
    const isDeep = "image" in decoded ? decoded.isDeep : decoded.pixels.data instanceof Uint16Array;
    const read = (from: Sharp): Promise<Pixels> => pixelsToConvert(from, conversion, isDeep);
    scale(image, layout, decoded);
    const scaled = await (mayGetRim ? filteredWithAlpha(image, read) : read(image));
    let small = convert ? await convert(scaled) : (scaled as Pixels<Buffer>);
    if (sharpen) small = await sharpened(small, animation);
    image = await uprightInput(small, orientation, animation);
  }
  if (needsOwnCrop)
    image = await cropAt({ ...(await toPixels(image)), animation }, layout, position);
  const background = isP3 ? colourInP3(resize.background) : resize.background;
  const placing = needsOwnCrop ? { ...resize, position: "centre" } : resize;
  return { image: place(image, placing, background, isGrey), animation, isP3 };
}

function sharpened(pixels: Pixels<Buffer>, animation?: Animation): Promise<Pixels<Buffer>> {
  const sharpen = (frames: Pixels<Buffer>): Promise<Pixels<Buffer>> =>
    mapFrames(frames, animation, (frame) => rawInput(frame).sharpen());
  if (isOpaque(pixels)) return sharpen(pixels);
  return filteredWithAlpha(rawInput(pixels), async (flat) => sharpen(await toPixels(flat)));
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
  // sharp would turn a coloured background grey on a grey picture, so the picture is made RGB
  // first.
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
