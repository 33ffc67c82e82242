import type { Dimensions } from "../plan/geometry.ts";
import { type Sharp, sharp } from "./sharp.ts";

/** Samples, row by row. */
export interface Pixels<Data = Buffer | Uint16Array> extends Dimensions {
  /** Of 8 bits, or of 16 that span the whole range. */
  data: Data;
  channels: 1 | 2 | 3 | 4;
}

export const rawInput = ({ data, width, height, channels }: Pixels): Sharp =>
  sharp(data, { raw: { width, height, channels }, limitInputPixels: false });

export async function toPixels(image: Sharp): Promise<Pixels<Buffer>> {
  const { data, info } = await image.raw().toBuffer({ resolveWithObject: true });
  return { data, width: info.width, height: info.height, channels: info.channels };
}
