/** Resizes transparent pictures without changing the colour of their edges. */
import type { Pixels } from "./pixels.ts";
import type { Sharp } from "./sharp.ts";

export function isOpaque({ data, channels }: Pixels): boolean {
  if (channels % 2 === 1) return true;
  const opaque = data instanceof Uint16Array ? 65535 : 255;
  for (let at = channels - 1; at < data.length; at += channels)
    if (data[at] !== opaque) return false;
  return true;
}

/**
 * Packs RGBA to RGB, in place, if no pixel is transparent. sharp resizes RGB three times as fast.
 */
export function withoutOpaqueAlpha(pixels: Pixels<Buffer>): Pixels<Buffer> {
  const { data, channels } = pixels;
  if (channels !== 4 || !isOpaque(pixels)) return pixels;
  const view = new DataView(data.buffer, data.byteOffset, data.length);
  const count = data.length / 4;
  for (let at = 0; at < count; at++) view.setInt32(3 * at, view.getInt32(4 * at, true), true);
  return { ...pixels, data: data.subarray(0, 3 * count), channels: 3 };
}

/**
 * Resizes or sharpens a transparent picture, and returns RGBA. The callback `read` must do the
 * resizing or sharpening, and return the pixels. Both operations overshoot at an edge. sharp clips
 * the overshoot of alpha but not that of the colours, which leaves a light rim. So the picture is
 * filtered twice without alpha, once on black and once on white. The difference between the two
 * results gives the alpha with its overshoot intact.
 */
export async function filteredWithAlpha<Data extends Buffer | Uint16Array>(
  image: Sharp,
  read: (image: Sharp) => Promise<Pixels<Data>>,
): Promise<Pixels<Data>> {
  const onBlack = await read(image.flatten({ background: "black" }));
  const { data: onWhite } = await read(image.flatten({ background: "white" }));
  const length = 4 * onBlack.width * onBlack.height;
  const isDeep = onWhite instanceof Uint16Array;
  const data = isDeep ? new Uint16Array(length) : Buffer.alloc(length);
  // In 16 bits, sharp's white background is 255 × 256.
  const [white, top] = isDeep ? [65280, 65535] : [255, 255];
  for (let from = 0, to = 0; to < length; to += 4) {
    let sum = 0;
    for (let channel = 0; channel < 3; channel++, from++) {
      const value = onBlack.data[from];
      const alpha = white - onWhite[from] + value;
      sum += alpha;
      if (alpha > 0) data[to + channel] = Math.min(top, (value * white) / alpha + 0.5);
    }
    data[to + 3] = Math.max(0, Math.min(top, (sum * top) / (3 * white) + 0.5));
  }
  return { ...onBlack, data: data as Data, channels: 4 };
}
