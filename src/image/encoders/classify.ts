/** Tells graphics (screenshots, charts, logos, scans) from photos, by a sample of small blocks. */
import type { Pixels } from "../pixels.ts";

const BLOCK = 8;
const MAX_BLOCKS_ACROSS = 16;
/** Levels by which paper varies in a scan, and beside a resized edge. */
const NOISE = 6;
/** Levels between two neighbours at a hard edge. */
const EDGE = 24;
/** Of a block's pixels: how many repeat a neighbour in a fill, and how many are paper around ink. */
const MIN_REPEATS = 0.6;
const MIN_PAPER = 0.125;
/** A graphic's share of textured blocks, among those that are not plain. */
const MAX_TEXTURED = { likely: 0.55, unlikely: 0.2 };
const CAMERA_FORMATS = ["jpeg", "heic", "raw", "video"];

/** Colours as one word each. All that is invisible is 0. */
function sampleBlocks({ data, width, height, channels }: Pixels<Buffer>): Int32Array[] {
  const starts = (side: number): number[] => {
    const count = Math.min(MAX_BLOCKS_ACROSS, Math.floor(side / BLOCK));
    return Array.from({ length: count }, (_, index) => Math.floor((index * side) / count));
  };
  const [lefts, tops] = [starts(width), starts(height)];
  const colours = new Int32Array(lefts.length * tops.length * BLOCK ** 2);
  const blocks: Int32Array[] = [];
  let filled = 0;
  for (const top of tops) {
    for (const left of lefts) {
      for (let y = top; y < top + BLOCK; y++) {
        for (let x = 0, at = (y * width + left) * channels; x < BLOCK; x++, at += channels) {
          const alpha = channels === 4 ? data[at + 3] : 255;
          colours[filled++] =
            alpha && (alpha << 24) | (data[at] << 16) | (data[at + 1] << 8) | data[at + 2];
        }
      }
      blocks.push(colours.subarray(filled - BLOCK ** 2, filled));
    }
  }
  return blocks;
}

const distance = (a: number, b: number): number =>
  Math.max(
    Math.abs((a >>> 24) - (b >>> 24)),
    Math.abs(((a >> 16) & 255) - ((b >> 16) & 255)),
    Math.abs(((a >> 8) & 255) - ((b >> 8) & 255)),
    Math.abs((a & 255) - (b & 255)),
  );

/** The commonest colour, by each block's first pixel. */
function paperOf(blocks: Int32Array[]): number {
  const counts = new Map<number, number>();
  let paper = 0;
  for (const [colour] of blocks) {
    const count = (counts.get(colour) ?? 0) + 1;
    counts.set(colour, count);
    if (count > (counts.get(paper) ?? 0)) paper = colour;
  }
  return paper;
}

/** `plain` blocks, which are blank or smooth, turn up in both kinds of picture. */
function kindOf(block: Int32Array, paper: number): "plain" | "drawn" | "textured" {
  let repeats = 0;
  let papers = 0;
  let steepest = 0;
  for (let at = 0; at < block.length; at++) {
    const colour = block[at];
    const left = block[at % BLOCK === 0 ? at + 1 : at - 1];
    const above = block[at < BLOCK ? at + BLOCK : at - BLOCK];
    if (colour === left || colour === above) repeats++;
    if (distance(colour, paper) <= NOISE) papers++;
    steepest = Math.max(steepest, distance(colour, left), distance(colour, above));
  }
  const isFilled = repeats >= MIN_REPEATS * block.length;
  if (steepest >= EDGE)
    return isFilled || papers >= MIN_PAPER * block.length ? "drawn" : "textured";
  return isFilled || steepest <= 3 || papers === block.length ? "plain" : "textured";
}

/** A photo of the night sky or of snow can look drawn, so a camera's format needs a clearer case. */
export function isGraphic(pixels: Pixels<Buffer>, sourceFormat: string): boolean {
  const blocks = sampleBlocks(pixels);
  const paper = paperOf(blocks);
  const counts = { plain: 0, drawn: 0, textured: 0 };
  const papers = blocks.filter(([colour]) => distance(colour, paper) <= NOISE).length;
  const isLikely = papers >= MIN_PAPER * blocks.length && !CAMERA_FORMATS.includes(sourceFormat);
  const limit = isLikely ? MAX_TEXTURED.likely : MAX_TEXTURED.unlikely;
  for (const block of blocks) {
    counts[kindOf(block, paper)]++;
    if (counts.textured > limit * blocks.length) return false;
  }
  return counts.drawn > 0 && counts.textured <= limit * (counts.textured + counts.drawn);
}
