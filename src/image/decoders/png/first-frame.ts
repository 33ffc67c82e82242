/**
 * An animated PNG may hold a fallback picture for programs that cannot play it. That picture is no
 * part of the animation, yet it is the one that sharp decodes. This file finds the real first frame.
 */
import { type Chunk, type Chunks, writePng } from "../../containers/png.ts";
import { type Pixels, toPixels } from "../../pixels.ts";
import { sharp } from "../../sharp.ts";
import { corrupt, truncated } from "../damage.ts";
import type { Header } from "../sharp.ts";

/** Both kinds of frame chunk, fcTL and fdAT, begin with a sequence number. */
const SEQUENCE_BYTES = 4;
const CONTROL_BYTES = 26;

/** Whether the file is an animation with no frame control chunk (fcTL) before its pixel data. */
export function hasFallbackPicture({ others, beforePixels }: Chunks): boolean {
  const types = others.slice(0, beforePixels).map(({ type }) => type);
  return types.includes("acTL") && !types.includes("fcTL");
}

/** Returns the first frame on a transparent canvas, which the frame need not fill. */
export async function firstFramePixels({ others }: Chunks, canvas: Header): Promise<Pixels> {
  const [control, next] = others.filter(({ type }) => type === "fcTL");
  const parts = others
    .slice(others.indexOf(control), next && others.indexOf(next))
    .filter(({ type }) => type === "fdAT");
  if (!control || parts.length === 0) throw truncated();
  if (control.data.length < CONTROL_BYTES) throw corrupt("PNG", "animation");
  const [width, height, left, top] = [4, 8, 12, 16].map((at) => control.data.readUInt32BE(at));
  const [right, bottom] = [canvas.width - width - left, canvas.height - height - top];
  if (right < 0 || bottom < 0) throw corrupt("PNG", "animation");

  const [ihdr, ...colours] = others.filter(({ type }) => ["IHDR", "PLTE", "tRNS"].includes(type));
  const size = control.data.subarray(SEQUENCE_BYTES, SEQUENCE_BYTES + 8);
  const still = writePng([
    { type: "IHDR", data: Buffer.concat([size, ihdr.data.subarray(8)]) },
    ...colours,
    ...parts.map(({ data }): Chunk => ({ type: "IDAT", data: data.subarray(SEQUENCE_BYTES) })),
  ]);
  const frame = sharp(still, { limitInputPixels: false, failOn: "error" });
  return toPixels(frame.extend({ left, top, right, bottom, background: "#0000" }));
}
