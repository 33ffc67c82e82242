/** Cuts away a picture's border, from pixels with no less detail than the output will show. */
import { type Dimensions, upright } from "../../plan/geometry.ts";
import { isOpaque } from "../alpha.ts";
import { DISPLAY_P3 } from "../colour/step.ts";
import type { Decoded, Picture } from "../decoders/picture.ts";
import { type Frames, frameHeight, framesInput, type Resized, toFrames } from "../frames.ts";
import { checkPixels } from "../limits.ts";
import { planResize, type Resize, resized } from "../resize.ts";
import { type Area, contentArea } from "./border.ts";
import { withoutShading } from "./shading.ts";

/** The first decode serves any content that spans this share of the picture. */
const EXPECTED_SHARE = 0.5;
/** A resize by less than this blurs what has been reduced once already. */
const MIN_ROOM = 1.25;
/** A later decode asks for more, since the area can shrink a little when it is seen better. */
const ASKED_ROOM = 1.4;
/** Under this, no decoder is quicker for reducing. */
const MIN_SHRINK = 1.6;
/** A drawing is enlarged no further to find a small figure in it. */
const MAX_DRAWN_PIXELS = 32e6;
/** A JPEG's ringing stays inside the block of its edge. */
const JPEG_BLOCK = 16;
/** A resize's ringing reaches as far as its filter does. */
const LANCZOS_LOBES = 3;

/** The whole picture, upright and in its output's colours, and where its content lies. */
interface View {
  frames: Frames;
  area: Area;
}

/** Takes a resize of one recipe, and gives the trimmed picture with its real layout. */
export type Trimmer = (planned: Resize) => Promise<{ resize: Resize; picture: Resized }>;

/** One source's outputs share the views that they have in common. */
export function trimmer(picture: Picture, format: string, maxPixels: number): Trimmer {
  const views = new Map<string, View>();

  return async (planned) => {
    const recipe = { ...planned.recipes[0], trim: undefined };
    const { animated, decode, keepsWide } = planned;
    const wholeShrink = planResize(picture, recipe).layout.shrink;
    const largestDrawn = Math.sqrt((picture.width * picture.height) / MAX_DRAWN_PIXELS);
    const least = picture.isVector ? Math.min(wholeShrink, largestDrawn) : 1;

    for (let wanted = wholeShrink * EXPECTED_SHARE; ; ) {
      const isFinest = picture.isVector
        ? wanted <= least
        : wanted < MIN_SHRINK || decode === "full";
      const shrink = isFinest ? least : wanted;
      const key = JSON.stringify([shrink, animated, decode, keepsWide]);
      const view = views.get(key) ?? (await viewOf(picture, format, planned, shrink));
      views.set(key, view);

      const { frames, area } = view;
      const content = {
        ...picture,
        width: (area.width * picture.width) / frames.width,
        height: (area.height * picture.height) / frameHeight(frames),
      };
      const resize = { ...planResize(content, recipe), recipes: planned.recipes };
      const needed = resize.layout.shrink;
      const viewShrink = picture.width / frames.width;
      const isWhole = viewShrink === 1 && !picture.isVector;
      if (isFinest || isWhole || needed >= Math.max(shrink, viewShrink * MIN_ROOM)) {
        checkPixels(content, resize, maxPixels);
        return { resize, picture: await resized(cropped(view), resize, { isGrey: false }) };
      }
      wanted = Math.min(needed, shrink) / ASKED_ROOM;
    }
  };
}

async function viewOf(
  picture: Picture,
  format: string,
  planned: Resize,
  shrink: number,
): Promise<View> {
  const whole = ({ width, height }: Dimensions): Resize => ({
    ...planned,
    layout: { width, height, mode: "fill", shrink },
    position: "centre",
    flattens: false,
    sharpen: undefined,
  });
  const side = (length: number): number => Math.max(1, Math.round(length / shrink));
  const request = whole({ width: side(picture.width), height: side(picture.height) });
  const [decoded] = await picture.decode([request]);
  // Pixels are taken at the size that their decoder chose, to spare them a resize.
  const asDecoded =
    "pixels" in decoded && !decoded.squared && upright(decoded.pixels, decoded.orientation ?? 1);
  const frames = await toFrames(
    await resized(decoded, asDecoded ? whole(asDecoded) : request, picture),
  );
  const ringing = Math.max(
    format === "jpeg" ? Math.ceil((JPEG_BLOCK * frames.width) / picture.width) : 0,
    frames.width < picture.width ? LANCZOS_LOBES : 0,
  );
  return { frames, area: contentArea(withoutShading(frames), ringing) };
}

const cropped = ({ frames, area }: View): Decoded => ({
  image: framesInput({ ...frames, profile: undefined }).extract(area),
  isTransparent: !isOpaque(frames),
  colour: frames.profile && DISPLAY_P3,
  animation: frames.animation,
});
