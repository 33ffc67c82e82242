import { createRequire } from "node:module";
import type { Format } from "../model/formats.ts";
import type { Recipe } from "../model/types.ts";
import type { Picture } from "./picture.ts";
import type { Sharp } from "./sharp.ts";

/** High guesses, for deciding whether a job needs a process that can be killed. */
export const SECONDS_A_PIXEL: Record<Format, number> = {
  jpeg: 30e-9,
  png: 200e-9,
  webp: 300e-9,
  gif: 1500e-9,
  avif: 4000e-9,
};

const DENSITY_CHUNK_BYTES = 21;

export async function encode(image: Sharp, recipe: Recipe, picture: Picture): Promise<Buffer> {
  const { format, quality, lossless, metadata } = recipe;
  if (metadata === "all") image.withMetadata({ orientation: 1 });
  const credit = metadata === "copyright" && creditOf(picture);
  if (credit) image.withExif({ IFD0: credit });

  if (format === "jpeg") image.jpeg({ quality });
  else if (format === "webp") image.webp({ quality, lossless });
  else if (format === "avif") image.avif({ quality, lossless });
  else if (format === "gif") image.gif({ keepDuplicateFrames: true });
  else image.png();
  const data = await image.toBuffer();
  return format === "png" && metadata !== "all" ? withoutDensity(data) : data;
}

/** libvips always writes a PNG's density, which is the source's or not by the way the pixels came. */
function withoutDensity(png: Buffer): Buffer {
  const type = png.subarray(0, png.indexOf("IDAT")).lastIndexOf("\0\0\0\x09pHYs");
  return type < 0
    ? png
    : Buffer.concat([png.subarray(0, type), png.subarray(type + DENSITY_CHUNK_BYTES)]);
}

/** The author and copyright notice, from EXIF or else from XMP. */
function creditOf({ exif, xmp }: Picture): Record<string, string> | undefined {
  const require = createRequire(import.meta.url);
  let tags: { Artist?: unknown; Copyright?: unknown } | undefined;
  try {
    tags = exif && require("exif-reader")(exif).Image;
  } catch {
    // A damaged EXIF block has no notice to keep, and is no reason to lose the thumbnail.
  }
  const fromXmp = (name: string): string | undefined => {
    if (!xmp) return undefined;
    const { DomUtils, parseDocument }: typeof import("htmlparser2") = require("htmlparser2");
    const document = parseDocument(xmp.toString(), { xmlMode: true });
    const [first] = DomUtils.getElementsByTagName(
      "rdf:li",
      DomUtils.getElementsByTagName(name, document),
    );
    return first && DomUtils.textContent(first);
  };
  const text = (value: unknown): string =>
    String(value ?? "")
      .replaceAll("\0", " ")
      .trim();
  const credit = Object.entries({
    Artist: text(tags?.Artist) || text(fromXmp("dc:creator")),
    Copyright: text(tags?.Copyright) || text(fromXmp("dc:rights")),
  }).filter(([, value]) => value !== "");
  return credit.length > 0 ? Object.fromEntries(credit) : undefined;
}
