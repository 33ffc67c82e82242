/** GIF. Its decoder keeps quiet about frames that are cut off or zeroed, so its blocks are walked. */
import { BLOCK, gifBlocks, isImage, isLoopCount } from "../containers/gif.ts";
import { metadataOfGif } from "../metadata/extract.ts";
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
  // sharp writes a GIF in its source's palette, which raw pixels would not bring along.
  return sharpPicture(bytes, {
    ...(await readHeader(bytes)),
    ...metadataOfGif(bytes),
    pixelAspect,
    decodesPerSize: true,
  });
};
