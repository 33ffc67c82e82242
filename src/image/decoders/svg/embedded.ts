/**
 * Checks and converts the pictures that an SVG embeds as data URLs. Their pixels are limited,
 * because librsvg decodes each picture at full size. Other formats are converted to PNG, because
 * librsvg draws only PNG and JPEG.
 */
import { ThumbsError } from "../../../basics/errors.ts";
import { sharp } from "../../sharp.ts";
import { unsupported } from "../damage.ts";

/** librsvg needs about 10 bytes for each embedded pixel, so this limit keeps it to 1 GB. */
const MAX_EMBEDDED_PIXELS = 100e6;
export const BYTES_PER_EMBEDDED_PIXEL = 10;

/**
 * Counts the pixels of a drawing's embedded pictures, including those in nested drawings, and
 * throws once there are too many.
 */
export class EmbeddedPixels {
  count = 0;

  constructor(private readonly maxPixels: number) {}

  add(width: number, height: number): void {
    this.count += width * height;
    if (this.count <= Math.min(this.maxPixels, MAX_EMBEDDED_PIXELS)) return;
    const limit =
      this.maxPixels < MAX_EMBEDDED_PIXELS
        ? `the --max-pixels limit of ${this.maxPixels}`
        : `the limit for an SVG of ${MAX_EMBEDDED_PIXELS} pixels`;
    const what =
      this.count > width * height
        ? `pictures of ${this.count} pixels or more`
        : `a picture of ${width}×${height}`;
    throw new ThumbsError(
      "TOO_MANY_PIXELS",
      `it embeds ${what}, over ${limit}; embed smaller pictures`,
    );
  }
}

/** Returns the bytes in a data URL, or undefined for any other kind of URL. */
export function bytesOfDataUrl(url: string): Buffer | undefined {
  // URL parsers ignore tabs and line breaks anywhere in a URL.
  const plain = url.replace(/[\t\r\n]/g, "").trim();
  if (!/^data:/i.test(plain)) return undefined;
  const comma = plain.indexOf(",");
  const payload = Buffer.from(plain.slice(comma + 1))
    .toString("latin1")
    .replace(/%([\da-f]{2})/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
  return Buffer.from(payload, /base64/i.test(plain.slice(0, comma)) ? "base64" : "latin1");
}

export const dataUrl = (type: string, bytes: Buffer): string =>
  `data:image/${type};base64,${bytes.toString("base64")}`;

/**
 * Returns a PNG or JPEG data URL for an embedded picture. The picture's content decides its format,
 * not the type that the SVG gave it.
 */
export async function drawable(bytes: Buffer, pixels: EmbeddedPixels): Promise<string> {
  const image = sharp(bytes, { limitInputPixels: false, failOn: "truncated" });
  const { width, height, format, compression } = await image.metadata().catch(() => {
    throw unsupported("an embedded picture of an unknown or damaged format");
  });
  if (compression === "hevc") throw unsupported("an embedded HEIC picture");
  pixels.add(width, height);
  if (format !== "png" && format !== "jpeg")
    return dataUrl("png", await image.png({ compressionLevel: 1 }).toBuffer());
  // Decode the picture once to find any damage, since librsvg would silently leave it out.
  await image.resize(8, 8, { fit: "fill" }).raw().toBuffer();
  return dataUrl(format, bytes);
}
