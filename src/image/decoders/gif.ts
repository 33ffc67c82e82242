/** GIF. Its decoder keeps quiet about frames that are cut off or zeroed, so its blocks are walked. */
import type { Dimensions } from "../../plan/geometry.ts";
import { withoutOpaqueAlpha } from "../alpha.ts";
import { bytesOf } from "../containers/bytes.ts";
import { BLOCK, gifBlocks, isGraphicControl, isImage, isLoopCount } from "../containers/gif.ts";
import { coloursOf } from "../encoders/colours.ts";
import type { PaintedFrame } from "../frames.ts";
import { metadataOfGif } from "../metadata/extract.ts";
import { type Pixels, toPixels } from "../pixels.ts";
import { type Region, sharp } from "../sharp.ts";
import { corrupt, truncated, withoutZeroTail } from "./damage.ts";
import type { Opener } from "./picture.ts";
import { readHeader, sharpPicture } from "./sharp.ts";

function checkBlocks(bytes: Buffer): void {
  const { blocks, end } = gifBlocks(bytes);
  if (bytes[end] === BLOCK.trailer) return;
  // A still picture is whole without its trailer. An animation could have had more frames.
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
  const frames = animation && !header.colour && frameReader(bytes, header, animation.delay.length);
  return { ...sharpPicture(bytes, header), ...(frames && { painted: { ...animation, frames } }) };
};

/** A frame as it is stored: a small picture of its own, and its place on the canvas. */
interface StoredFrame extends Region {
  file: Buffer;
  /** Whether it is wiped off before the next frame is painted (disposal methods 2 and 3). */
  isWiped: boolean;
}

function storedFrames(gif: Buffer): StoredFrame[] {
  const { header, blocks } = gifBlocks(gif);
  const frames: StoredFrame[] = [];
  let control: Buffer | undefined;
  for (const block of blocks) {
    if (isGraphicControl(block)) control = block;
    if (!isImage(block)) continue;
    const [left, top, width, height] = [1, 3, 5, 7].map((at) => block.readUInt16LE(at));
    // This file's screen has the frame's size, and the frame lies at its origin.
    const screen = bytesOf("GIF89a", block.subarray(5, 9), header.subarray(10));
    const file = bytesOf(screen, control, ",\0\0\0\0", block.subarray(5), Buffer.of(BLOCK.trailer));
    frames.push({ left, top, width, height, file, isWiped: ((control?.[3] ?? 0) & 0x18) > 0 });
    control = undefined;
  }
  return frames;
}

/**
 * Returns undefined unless the first frame fills the canvas and each later one only paints over it.
 * sharp then decodes the animation as a whole.
 */
function frameReader(gif: Buffer, { width, height }: Dimensions, count: number) {
  const frames = storedFrames(gif);
  if (frames.length !== count) return undefined;
  const fits = (one: StoredFrame): boolean =>
    one.width * one.height > 0 && one.left + one.width <= width && one.top + one.height <= height;
  const isCovered = frames[0].width === width && frames[0].height === height;
  if (!isCovered || !frames.every(fits) || frames.slice(0, -1).some((one) => one.isWiped))
    return undefined;

  const decode = ({ file }: StoredFrame): Promise<Pixels<Buffer>> =>
    toPixels(sharp(file, { failOn: "error", limitInputPixels: false }));
  return async function* (): AsyncGenerator<PaintedFrame> {
    const first = await decode(frames[0]);
    const colours = coloursOf(first);
    const canvas = withoutOpaqueAlpha(first);
    yield { canvas, colours, changed: { left: 0, top: 0, width, height } };
    for (const frame of frames.slice(1)) {
      const changed = paint(coloursOf(await decode(frame)), frame, { canvas, colours });
      yield { canvas, colours, changed };
    }
  };
}

/** Copies a frame's opaque pixels onto the canvas, and returns the region in which any differed. */
function paint(frame: Int32Array, place: Region, { canvas, colours }: PaintedFrame) {
  let [left, top, right, bottom] = [place.width, place.height, 0, 0];
  for (let y = 0; y < place.height; y++) {
    const row = frame.subarray(y * place.width, (y + 1) * place.width);
    const start = (place.top + y) * canvas.width + place.left;
    const [first, end] = paintRow(row, colours, canvas.data, canvas.channels, start);
    if (end === 0) continue;
    [left, right] = [Math.min(left, first), Math.max(right, end)];
    [top, bottom] = [Math.min(top, y), y + 1];
  }
  const size = { width: right - left, height: bottom - top };
  return right > 0 ? { left: place.left + left, top: place.top + top, ...size } : undefined;
}

/** Returns the first column that changed, and the one after the last. */
function paintRow(
  row: Int32Array,
  colours: Int32Array,
  bytes: Buffer,
  channels: number,
  start: number,
): number[] {
  const span = [row.length, 0];
  for (let x = 0; x < row.length; x++) {
    if (row[x] === 0 || row[x] === colours[start + x]) continue;
    colours[start + x] = row[x];
    for (let channel = 0; channel < channels; channel++)
      bytes[(start + x) * channels + channel] = row[x] >> (8 * channel);
    span[0] = Math.min(span[0], x);
    span[1] = x + 1;
  }
  return span;
}
