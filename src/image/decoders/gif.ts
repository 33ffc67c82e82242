/** GIF. Its decoder keeps quiet about frames that are cut off or zeroed, so its blocks are walked. */
import { metadataOfGif } from "../metadata/extract.ts";
import { corrupt, truncated, withoutZeroTail } from "./damage.ts";
import type { Opener } from "./picture.ts";
import { readHeader, sharpPicture } from "./sharp.ts";

const [EXTENSION, IMAGE, TRAILER] = [0x21, 0x2c, 0x3b];
const SCREEN_BYTES = 13;
const IMAGE_BYTES = 10;
/** Some programs end a block twice. */
const MAX_STRAY_ZEROS = 4;

const paletteBytes = (flags: number): number => (flags & 0x80 ? 6 << (flags & 7) : 0);

function checkBlocks(bytes: Buffer): void {
  let frames = 0;
  let at = SCREEN_BYTES + paletteBytes(bytes[10]);
  for (let zeros = 0; bytes[at] !== TRAILER; at++) {
    const kind = bytes[at];
    zeros = kind === 0 ? zeros + 1 : 0;
    if (kind === IMAGE || kind === EXTENSION) {
      if (kind === IMAGE) frames++;
      at += kind === IMAGE ? IMAGE_BYTES + paletteBytes(bytes[at + IMAGE_BYTES - 1]) + 1 : 2;
      while (bytes[at]) at += bytes[at] + 1;
    } else if (kind !== 0 || zeros > MAX_STRAY_ZEROS) {
      // A still picture is whole without its trailer. An animation could have had more frames.
      const lacksOnlyTrailer = at === bytes.length && zeros === 0 && bytes[at - 2] !== 0;
      if (lacksOnlyTrailer && frames === 1 && !bytes.includes("NETSCAPE2.0")) return;
      throw at >= withoutZeroTail(bytes).length ? truncated() : corrupt("GIF");
    }
  }
}

export const open: Opener = async (file) => {
  const bytes = await file.whole();
  checkBlocks(bytes);
  const pixelAspect = bytes[12] ? (bytes[12] + 15) / 64 : 1;
  // sharp writes a GIF in its source's palette, which raw pixels would not bring along.
  return sharpPicture(bytes, {
    ...(await readHeader(bytes)),
    ...metadataOfGif(bytes),
    pixelAspect,
    decodesPerSize: true,
  });
};
