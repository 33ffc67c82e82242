/**
 * Attaches an ICC profile to raw pixels, so that libvips can convert them by it or write it into an
 * output.
 */
import { type Pixels, toDeepPixels, toPixels } from "../pixels.ts";
import { type Sharp, sharp } from "../sharp.ts";

const [SHORT, LONG, UNDEFINED] = [3, 4, 7];
const HEADER_BYTES = 256;

/**
 * Wraps pixels in an uncompressed TIFF. sharp's raw input cannot carry a profile, and this is the
 * cheapest format that can.
 */
function wrapInTiff({ data, width, height, channels }: Pixels, profile: Buffer): Buffer {
  const entries = [
    [256, LONG, 1, width],
    [257, LONG, 1, height],
    [258, SHORT, 1, 8 * data.BYTES_PER_ELEMENT],
    [262, SHORT, 1, channels < 3 ? 1 : 2], // grey or RGB
    [273, LONG, 1, HEADER_BYTES + profile.length], // where the samples start
    [277, SHORT, 1, channels],
    [278, LONG, 1, height], // rows in a strip
    [279, LONG, 1, data.byteLength],
    ...(channels % 2 ? [] : [[338, SHORT, 1, 2]]), // the extra channel is alpha
    [34675, UNDEFINED, profile.length, HEADER_BYTES],
  ];
  const header = Buffer.alloc(HEADER_BYTES);
  header.write("II*\0\x08\0\0\0", "latin1");
  header.writeUInt16LE(entries.length, 8);
  for (const [index, [tag, type, count, value]] of entries.entries()) {
    const at = 10 + 12 * index;
    header.writeUInt16LE(tag, at);
    header.writeUInt16LE(type, at + 2);
    header.writeUInt32LE(count, at + 4);
    header.writeUInt32LE(value, at + 8);
  }
  return Buffer.concat([
    header,
    profile,
    new Uint8Array(data.buffer, data.byteOffset, data.byteLength),
  ]);
}

export const profiledInput = (pixels: Pixels, profile: Buffer): Sharp =>
  sharp(wrapInTiff(pixels, profile), { failOn: "error", limitInputPixels: false });

export async function convertByLibvips(
  pixels: Pixels,
  profile: Buffer,
  isP3: boolean,
): Promise<Pixels<Buffer>> {
  const image = profiledInput(pixels, profile);
  if (!isP3) return toPixels(image);
  // The pixels go through a 16-bit pipeline, because only then does sharp convert them to Display
  // P3. In 8 bits it would convert them to sRGB, which clips wide colours.
  const deep = await toDeepPixels(image.pipelineColourspace("rgb16"));
  return { ...deep, data: Buffer.from(deep.data.map((value) => value >> 8)) };
}

let p3: Promise<Buffer> | undefined;

/** Returns libvips' built-in Display P3 profile, which takes 480 bytes. */
export function p3Profile(): Promise<Buffer> {
  p3 ??= sharp({ create: { width: 1, height: 1, channels: 3, background: "white" } })
    .withIccProfile("p3")
    .jpeg()
    .toBuffer()
    .then(async (dot) => (await sharp(dot).metadata()).icc as Buffer);
  return p3;
}
