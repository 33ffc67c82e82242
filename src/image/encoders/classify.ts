/**
 * Tells graphics (screenshots, charts, logos and scans) from photos, by sampling small blocks. Each
 * block is `drawn` (a hard edge on a flat fill or background), `textured` (as in a photo) or
 * `plain`.
 */
import type { Pixels } from "../pixels.ts";
import { colourAt, distance } from "./colours.ts";

const BLOCK = 8;
const MAX_BLOCKS_ACROSS = 16;
/**
 * A pixel counts as background if it is within this many levels of the picture's commonest colour.
 * This file calls the background "paper".
 */
const PAPER_NOISE = 6;
/**
 * Two limits on the difference, in 8-bit levels, between neighbouring pixels. A difference of at
 * most GRADIENT_STEP counts as a smooth gradient. A difference of at least EDGE_STEP counts as a
 * hard edge.
 */
const GRADIENT_STEP = 3;
const EDGE_STEP = 24;
/** A block is a flat fill if this share of its pixels equal their left or upper neighbour. */
const MIN_REPEATS = 0.6;
/**
 * The minimum share of background pixels, used in two tests. A block with a hard edge counts as
 * `drawn` if it has this much background. The whole picture needs this much background to get the
 * higher limit in `MAX_TEXTURED`.
 */
const MIN_PAPER = 0.125;
/**
 * The largest share of textured blocks that a graphic may have, not counting plain blocks. The
 * higher limit applies if the source's format and colours already suggest a graphic (see `isLikely`
 * below).
 */
const MAX_TEXTURED = { likely: 0.55, unlikely: 0.25 };
const CAMERA_FORMATS = ["jpeg", "heic", "raw", "video"];

export function isGraphic(pixels: Pixels<Buffer>, sourceFormat: string): boolean {
  const { data, channels, width } = pixels;
  const blocks = blockStarts(pixels);
  const corners = blocks.map((start) => colourAt(data, channels, start));
  const paper = commonest(corners);
  // Photos of the night sky or of snow, and grey photos, can be mistaken for graphics. So the
  // higher limit on textured blocks applies only if the picture is in colour, has a flat
  // background, and is not in a camera's format.
  const isLikely =
    !CAMERA_FORMATS.includes(sourceFormat) &&
    corners.filter((colour) => colour === paper).length >= MIN_PAPER * blocks.length &&
    corners.some((colour) => (colour & 0xffff) !== ((colour >> 8) & 0xffff));
  const limit = isLikely ? MAX_TEXTURED.likely : MAX_TEXTURED.unlikely;

  const counts = { plain: 0, drawn: 0, textured: 0 };
  for (const start of blocks) {
    counts[kindOf(data, channels, width, start, paper)]++;
    if (counts.textured > limit * blocks.length) return false;
  }
  return counts.drawn > 0 && counts.textured <= limit * (counts.textured + counts.drawn);
}

/**
 * Returns the index of the first pixel of each block to sample. Blocks never touch the top or left
 * edge, so that every pixel can be compared with its upper and left neighbours.
 */
function blockStarts({ width, height }: Pixels): number[] {
  const spread = (side: number): number[] => {
    const length = Math.min(MAX_BLOCKS_ACROSS, Math.floor((side - 1) / BLOCK));
    return Array.from({ length }, (_, index) => 1 + Math.floor((index * (side - 1)) / length));
  };
  const lefts = spread(width);
  return spread(height).flatMap((top) => lefts.map((left) => top * width + left));
}

function commonest(colours: number[]): number {
  const counts = new Map<number, number>();
  let best = 0;
  for (const colour of colours) {
    const count = (counts.get(colour) ?? 0) + 1;
    counts.set(colour, count);
    if (count > (counts.get(best) ?? 0)) best = colour;
  }
  return best;
}

/** Classifies one block. A `plain` block is blank or smooth, and so is no evidence either way. */
function kindOf(data: Buffer, channels: number, width: number, start: number, paper: number) {
  let repeats = 0;
  let papers = 0;
  let steepest = 0;
  for (let row = start; row < start + BLOCK * width; row += width) {
    let left = colourAt(data, channels, row - 1);
    for (let index = row; index < row + BLOCK; index++) {
      const colour = colourAt(data, channels, index);
      const above = colourAt(data, channels, index - width);
      if (colour === left || colour === above) repeats++;
      if (distance(colour, paper) <= PAPER_NOISE) papers++;
      steepest = Math.max(steepest, distance(colour, left), distance(colour, above));
      left = colour;
    }
  }
  const isFilled = repeats >= MIN_REPEATS * BLOCK ** 2;
  if (steepest >= EDGE_STEP)
    return isFilled || papers >= MIN_PAPER * BLOCK ** 2 ? "drawn" : "textured";
  return isFilled || steepest <= GRADIENT_STEP || papers === BLOCK ** 2 ? "plain" : "textured";
}
