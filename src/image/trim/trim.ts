/**
 * Cuts away a picture's border. The picture is decoded at a reduced size first, and again in more
 * detail if the content turns out too small to fill the output. A `shrink` here is the number of
 * source pixels for each decoded pixel.
 */
import { type Dimensions, upright } from "../../plan/geometry.ts";
import { isOpaque } from "../alpha.ts";
import { DISPLAY_P3 } from "../colour/step.ts";
import type { Decoded, Picture } from "../decoders/picture.ts";
import { type Frames, frameHeight, framesInput, type Resized, toFrames } from "../frames.ts";
import { checkPixels } from "../limits.ts";
import { planResize, type Resize, resized } from "../resize.ts";
import { type Area, contentArea } from "./border.ts";
import { withoutShading } from "./shading.ts";

/**
 * The share of the picture's width and height that the content is expected to span. The first
 * decode has enough detail for content of that size.
 */
const EXPECTED_SHARE = 0.5;
/**
 * Content that was decoded at a reduced size must be at least this many times as large as the
 * output. Otherwise resizing it a second time would blur it.
 */
const MIN_ROOM = 1.25;
/**
 * When the picture is decoded again, the content is requested at this many times the size that the
 * output needs. The extra allows for the content measuring a little smaller at a higher resolution.
 */
const ASKED_ROOM = 1.4;
/**
 * If the wanted `shrink` is below this, the picture is decoded at full size, because no decoder
 * saves time on so small a reduction.
 */
const MIN_SHRINK = 1.6;
/** An SVG or PDF is drawn with at most this many pixels, however small its content is. */
const MAX_DRAWN_PIXELS = 32e6;
/**
 * The largest width of a JPEG block, in pixels. The ripples that JPEG leaves beside an edge reach
 * no further than one block.
 */
const JPEG_BLOCK = 16;
/**
 * How many pixels the ripples that a resize leaves beside an edge can reach. It is the number of
 * lobes of the Lanczos filter.
 */
const LANCZOS_LOBES = 3;

/** One decode of the whole picture, upright and colour-converted, and the area of its content. */
interface View {
  frames: Frames;
  area: Area;
}

/**
 * Trims the picture for one recipe's planned resize. Returns the trimmed and resized picture, and a
 * new resize whose layout is computed from the trimmed size.
 */
export type Trimmer = (planned: Resize) => Promise<{ resize: Resize; picture: Resized }>;

/**
 * Returns the trimmer for one source. It caches each decoded view, so that outputs which need the
 * same one share it.
 */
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
  // Raw pixels are kept at the size that the decoder chose, so that they are not resized twice.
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
