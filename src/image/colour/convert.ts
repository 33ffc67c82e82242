/** Converts pixels to 8-bit sRGB: curves, a matrix, a tone map if need be, and sRGB's curve. */
import type { Pixels } from "../pixels.ts";
import { type Curve, RELATIVE_XYZ, type Space, srgbValue } from "./space.ts";
import { toneMap } from "./tone-map.ts";

/** Linear light in this many steps is within a fifth of a level of sRGB, even in the shadows. */
const WHITE = 16383;
/** That is as fine as the top 14 bits of a 16-bit value. */
const DEEP_SHIFT = 2;

let levels: Uint8Array | undefined;

/** Takes RGB or RGBA. 8-bit pixels are converted in place. */
export type Converter = (pixels: Pixels) => Pixels<Buffer>;

/** One table, a channel after another. */
function tabulate(curves: Curve[], size: number): Float32Array {
  const table = new Float32Array(3 * size);
  for (let at = 0; at < table.length; at++)
    table[at] = curves[Math.floor(at / size)]((at % size) / (size - 1));
  return table;
}

export function converterFor({ curves, toSrgb, hdr }: Space): Converter {
  levels ??= new Uint8Array(WHITE + 1).map((_, step) => 255 * srgbValue(step / WHITE) + 0.5);
  const levelOf = levels;
  const gainOf = hdr && toneMap(hdr);
  const tables = new Map<number, Float32Array>();

  return (pixels) => {
    const { data, channels } = pixels;
    const isDeep = data instanceof Uint16Array;
    const shift = isDeep ? DEEP_SHIFT : 0;
    const size = isDeep ? 65536 >> shift : 256;
    const light = tables.get(size) ?? tabulate(curves, size);
    tables.set(size, light);
    const out = isDeep ? Buffer.allocUnsafe(data.length) : data;
    const [rr, rg, rb, gr, gg, gb, br, bg, bb] = Float64Array.from(toSrgb);

    for (let at = 0; at < data.length; at += channels) {
      const r = light[data[at] >> shift];
      const g = light[size + (data[at + 1] >> shift)];
      const b = light[2 * size + (data[at + 2] >> shift)];
      const red = rr * r + rg * g + rb * b;
      const green = gr * r + gg * g + gb * b;
      const blue = br * r + bg * g + bb * b;
      const scale = gainOf ? WHITE * gainOf(red, green, blue) : WHITE;
      out[at] = levelOf[clamp((red * scale + 0.5) | 0)];
      out[at + 1] = levelOf[clamp((green * scale + 0.5) | 0)];
      out[at + 2] = levelOf[clamp((blue * scale + 0.5) | 0)];
    }
    if (isDeep && channels === 4)
      for (let at = 3; at < data.length; at += 4) out[at] = data[at] >> 8;
    return { ...pixels, data: out };
  };
}

const clamp = (step: number): number => Math.max(0, Math.min(step, WHITE));

/** Takes 16 bits. */
export function labConverter(): Converter {
  const fromXyz = converterFor(RELATIVE_XYZ);
  const share = (root: number): number => {
    const light = root > 6 / 29 ? root * root * root : (108 / 841) * (root - 4 / 29);
    return Math.max(0, Math.min(light, 1)) * 65535;
  };
  return (pixels) => {
    const { data, channels } = pixels;
    for (let at = 0; at < data.length; at += channels) {
      const root = (data[at] / 655.35 + 16) / 116;
      data[at] = share(root + (data[at + 1] / 257 - 128) / 500);
      data[at + 1] = share(root);
      data[at + 2] = share(root - (data[at + 2] / 257 - 128) / 200);
    }
    return fromXyz(pixels);
  };
}
