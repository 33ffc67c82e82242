import type { Dimensions } from "../model/types.ts";
import { type Sharp, sharp } from "./sharp.ts";

/** 8-bit samples, row by row. */
export interface Pixels extends Dimensions {
  data: Buffer;
  channels: 1 | 2 | 3 | 4;
}

export const rawInput = ({ data, width, height, channels }: Pixels): Sharp =>
  sharp(data, { raw: { width, height, channels }, limitInputPixels: false });

export async function toPixels(image: Sharp): Promise<Pixels> {
  const { data, info } = await image.raw().toBuffer({ resolveWithObject: true });
  return { data, width: info.width, height: info.height, channels: info.channels };
}
