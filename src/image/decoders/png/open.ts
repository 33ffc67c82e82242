import { readChunks, withEnd } from "../../containers/png.ts";
import type { Opener, Picture } from "../picture.ts";
import { inputOf, inspect, pixelsPicture, sharpPicture } from "../sharp.ts";
import { applePixels } from "./apple.ts";
import { firstFramePixels, hasFallbackPicture } from "./first-frame.ts";
import { creationTime, headerOf } from "./header.ts";

export const open: Opener = async (file) => {
  const input = await inputOf(file);
  const chunks = inspect(input, file.size, (read) => readChunks(read, file.size));
  const header = headerOf(chunks.others);
  const taken = creationTime(chunks.others);
  const withDetails = (picture: Picture): Picture =>
    taken ? { ...picture, details: { taken } } : picture;
  if (chunks.others[0].type === "CgBI") {
    const read = async () => ({ pixels: await applePixels(await file.whole(), chunks, header) });
    return withDetails(pixelsPicture(header, 16, read));
  }
  if (hasFallbackPicture(chunks)) {
    const read = async () => ({ pixels: await firstFramePixels(chunks, header) });
    return withDetails(pixelsPicture({ ...header, hasAlpha: true }, 16, read));
  }
  return withDetails(
    sharpPicture(typeof input === "string" ? input : withEnd(input, chunks), header),
  );
};
