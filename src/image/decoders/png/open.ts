import { readChunks, withEnd } from "../../containers/png.ts";
import type { Opener } from "../picture.ts";
import { inputOf, inspect, pixelsPicture, sharpPicture } from "../sharp.ts";
import { applePixels } from "./apple.ts";
import { creationTime, headerOf } from "./header.ts";

export const open: Opener = async (file) => {
  const input = await inputOf(file);
  const chunks = inspect(input, file.size, (read) => readChunks(read, file.size));
  const header = headerOf(chunks.others);
  const taken = creationTime(chunks.others);
  const picture =
    chunks.others[0].type === "CgBI"
      ? pixelsPicture(header, 16, async () => ({
          pixels: await applePixels(await file.whole(), chunks, header),
        }))
      : sharpPicture(typeof input === "string" ? input : withEnd(input, chunks), header);
  return taken ? { ...picture, details: { taken } } : picture;
};
