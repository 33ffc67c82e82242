/**
 * Opens a GIF. sharp's decoder does not report frames that are cut off or zeroed, so the file's
 * blocks are checked here first.
 */
import type { Dimensions } from "../../plan/geometry.ts";
import { withoutOpaqueAlpha } from "../alpha.ts";
import { BLOCK, gifBlocks, isGraphicControl, isImage, isLoopCount } from "../containers/gif.ts";
import { coloursOf, OPAQUE, rgbaOf } from "../encoders/colours.ts";
import { readLzw } from "../encoders/lzw.ts";
import type { PaintedFrame } from "../frames.ts";
import { metadataOfGif } from "../metadata/extract.ts";
import type { Pixels } from "../pixels.ts";
import type { Region } from "../sharp.ts";
import { corrupt, truncated, withoutZeroTail } from "./damage.ts";
import type { Opener } from "./picture.ts";
import { readHeader, sharpPicture } from "./sharp.ts";

const NO_CONTROL = Buffer.alloc(8);

function checkBlocks(bytes: Buffer): void {
  const { blocks, end } = gifBlocks(bytes);
  if (bytes[end] === BLOCK.trailer) return;
  // A file that lacks only its trailer (the closing byte) is accepted if it is a still picture. An
  // animation without a trailer is refused, since it may have lost frames.
  const lacksOnlyTrailer = end === bytes.length && bytes[end - 2] !== 0;
  if (lacksOnlyTrailer && blocks.filter(isImage).length === 1 && !blocks.some(isLoopCount)) return;
  throw end >= withoutZeroTail(bytes).length ? truncated() : corrupt("GIF");
}

export const open: Opener = async (file) => {
  const bytes = await file.whole();
  checkBlocks(bytes);
  const pixelAspect = bytes[12] ? (bytes[12] + 15) / 64 : 1;
  const header = { ...(await readHeader(bytes)), ...metadataOfGif(bytes), pixelAspect };
  const { animation } = header;
  const picture = sharpPicture(bytes, header);
  const reader = animation && !header.colour && frameReader(bytes, header, animation.delay.length);
  // `recover` is called if our frame reader meets damaged data. It falls back to sharp's decoder,
  // which then decides whether the file can be shown.
  return reader
    ? { ...picture, painted: { ...animation, ...reader }, recover: () => picture }
    : picture;
};

/** A frame as the file stores it, with its place on the canvas. */
interface StoredFrame extends Region {
  /** Red, green and blue for each index. */
  table: Buffer;
  data: Buffer;
  /**
   * The palette index that is transparent, and so leaves the canvas pixel unchanged. It is -1 if
   * there is none.
   */
  transparent: number;
  isInterlaced: boolean;
  /** Whether it is wiped off before the next frame is painted (disposal methods 2 and 3). */
  isWiped: boolean;
}

function storedFrames(gif: Buffer): StoredFrame[] {
  const { header, blocks } = gifBlocks(gif);
  const frames: StoredFrame[] = [];
  let control: Buffer = NO_CONTROL;
  for (const block of blocks) {
    if (isGraphicControl(block)) control = block;
    if (!isImage(block)) continue;
    const [left, top, width, height] = [1, 3, 5, 7].map((at) => block.readUInt16LE(at));
    const flags = block[9];
    const dataAt = 10 + (flags & 0x80 ? 6 << (flags & 7) : 0);
    frames.push({
      ...{ left, top, width, height },
      table: dataAt > 10 ? block.subarray(10, dataAt) : header.subarray(13),
      data: block.subarray(dataAt),
      transparent: control[3] & 1 ? control[6] : -1,
      isInterlaced: (flags & 0x40) > 0,
      isWiped: (control[3] & 0x18) > 0,
    });
    control = NO_CONTROL;
  }
  return frames;
}

/**
 * Returns a reader that decodes one frame at a time and says which region each frame changes. sharp
 * can do neither. The reader handles only the usual kind of animation, in which each frame just
 * paints over the one before. For any other GIF this returns undefined, and sharp decodes all the
 * frames at once.
 */
function frameReader(gif: Buffer, { width, height }: Dimensions, count: number) {
  const frames = storedFrames(gif);
  const isUsual = (one: StoredFrame, index: number): boolean =>
    one.left + one.width <= width &&
    one.top + one.height <= height &&
    one.table.length > 0 &&
    !one.isInterlaced &&
    (index > 0 || (one.width === width && one.height === height)) &&
    (index === count - 1 || !one.isWiped);
  if (frames.length !== count || !frames.every(isUsual)) return undefined;

  function* read(): Generator<PaintedFrame> {
    const indices = new Uint8Array(width * height);
    const colours = new Int32Array(width * height);
    let canvas: Pixels<Buffer> = { data: rgbaOf(colours), width, height, channels: 4 };
    for (const [index, frame] of frames.entries()) {
      if (!readLzw(frame.data, indices.subarray(0, frame.width * frame.height)))
        throw new Error(`frame ${index + 1} of the GIF is damaged`);
      const changed = paint(frame, indices, { canvas, colours });
      // If the first frame is opaque then all are, and the canvas can do without alpha.
      if (index === 0) canvas = withoutOpaqueAlpha({ ...canvas, data: Buffer.from(canvas.data) });
      yield {
        canvas,
        colours,
        changed: index === 0 ? { left: 0, top: 0, width, height } : changed,
      };
    }
  }
  const paintedPixels = frames.reduce((sum, one) => sum + one.width * one.height, 0);
  return { paintedPixels, frames: read };
}

/** Copies a frame's opaque pixels onto the canvas, and returns the region in which any differed. */
function paint(frame: StoredFrame, indices: Uint8Array, { canvas, colours }: PaintedFrame) {
  const palette = new Int32Array(256).fill(OPAQUE);
  palette.set(
    coloursOf({ data: frame.table, width: frame.table.length / 3, height: 1, channels: 3 }),
  );
  if (frame.transparent >= 0) palette[frame.transparent] = 0;
  let [left, top, right, bottom] = [frame.width, frame.height, 0, 0];
  for (let y = 0; y < frame.height; y++) {
    const row = indices.subarray(y * frame.width, (y + 1) * frame.width);
    const start = (frame.top + y) * canvas.width + frame.left;
    const [first, end] = paintRow(row, palette, colours, canvas.data, canvas.channels, start);
    if (end === 0) continue;
    [left, right] = [Math.min(left, first), Math.max(right, end)];
    [top, bottom] = [Math.min(top, y), y + 1];
  }
  const size = { width: right - left, height: bottom - top };
  return right > 0 ? { left: frame.left + left, top: frame.top + top, ...size } : undefined;
}

/** Paints one row, and returns the first column that changed and the one after the last. */
function paintRow(
  row: Uint8Array,
  palette: Int32Array,
  colours: Int32Array,
  bytes: Buffer,
  channels: number,
  start: number,
): number[] {
  const span = [row.length, 0];
  for (let x = 0; x < row.length; x++) {
    const colour = palette[row[x]];
    if (colour === 0 || colour === colours[start + x]) continue;
    colours[start + x] = colour;
    for (let channel = 0; channel < channels; channel++)
      bytes[(start + x) * channels + channel] = colour >> (8 * channel);
    span[0] = Math.min(span[0], x);
    span[1] = x + 1;
  }
  return span;
}
