import { open } from "../../dist/src/image/decoders/heif/open.js";
import { SourceFile } from "../../dist/src/image/source-file.js";
import { layOut } from "../../dist/src/plan/geometry.js";
import { folder } from "./command.js";

export const inFolder = (files) =>
  folder(
    Object.fromEntries(Object.entries(files).map(([name, bytes]) => [`in/${name}.heic`, bytes])),
  );

/** Decodes a file to 60 pixels in this process, as a job would. */
export async function decodeHere(path, decode, ffmpeg = "off") {
  const file = new SourceFile(path);
  const before = process.env.THUMBS_FFMPEG ?? "";
  process.env.THUMBS_FFMPEG = ffmpeg;
  try {
    await file.load("head");
    const job = { recipes: [{ decode }], timeout: 120 };
    const picture = await open(file, { format: "heic", job, isolated: false });
    if (!picture) return undefined;
    const layout = layOut(picture, { width: 60, height: 60, fit: "inside", format: "png" });
    const decoding = picture.decode([{ layout, decode }]);
    const { ranges } = await file.contentDuring(decoding);
    return { ...(await decoding)[0], ranges, advice: picture.advice };
  } finally {
    process.env.THUMBS_FFMPEG = before;
    file.close();
  }
}
