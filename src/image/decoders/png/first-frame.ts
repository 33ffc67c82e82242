/**
 * Decodes the real first frame of an animated PNG. Such a file may hold a fallback picture for
 * programs that cannot play animations. The fallback is not part of the animation, but it is the
 * picture that sharp would decode.
 */
import { type Chunk, type Chunks, writePng } from "../../containers/png.ts";
import { type Pixels, toPixels } from "../../pixels.ts";
import { sharp } from "../../sharp.ts";
import { corrupt, truncated } from "../damage.ts";
import type { Header } from "../sharp.ts";

/** The length of the sequence number at the start of both kinds of frame chunk, fcTL and fdAT. */
const SEQUENCE_BYTES = 4;
const CONTROL_BYTES = 26;

/** Returns the first frame's control chunk (fcTL), followed by its data chunks (fdAT). */
function firstFrameChunks({ others }: Chunks): Chunk[] {
  const [control, next] = others.filter(({ type }) => type === "fcTL");
  if (!control) return [];
  const rest = others.slice(others.indexOf(control), next && others.indexOf(next));
  return [control, ...rest.filter(({ type }) => type === "fdAT")];
}

/**
 * Whether the file is an animation whose ordinary pixel data (IDAT) is only a fallback picture, and
 * not the first frame. Returns false if a complete file claims to be animated but has no frames.
 * The specification says to show such a file as a still picture.
 */
export function hasFallbackPicture(chunks: Chunks): boolean {
  const types = chunks.others.slice(0, chunks.beforePixels).map(({ type }) => type);
  if (!types.includes("acTL") || types.includes("fcTL")) return false;
  return firstFrameChunks(chunks).length > 1 || !chunks.hasEnd;
}

/**
 * Decodes the first frame. The frame may be smaller than the animation's canvas, so it is padded to
 * that size with transparent pixels.
 */
export async function firstFramePixels(chunks: Chunks, canvas: Header): Promise<Pixels> {
  const [control, ...parts] = firstFrameChunks(chunks);
  if (parts.length === 0) throw truncated();
  if (control.data.length < CONTROL_BYTES) throw corrupt("PNG", "animation");
  const [width, height, left, top] = [4, 8, 12, 16].map((at) => control.data.readUInt32BE(at));
  const [right, bottom] = [canvas.width - width - left, canvas.height - height - top];
  if (right < 0 || bottom < 0) throw corrupt("PNG", "animation");

  const [ihdr, ...colours] = chunks.others.filter(({ type }) =>
    ["IHDR", "PLTE", "tRNS"].includes(type),
  );
  const size = control.data.subarray(SEQUENCE_BYTES, SEQUENCE_BYTES + 8);
  const still = writePng([
    { type: "IHDR", data: Buffer.concat([size, ihdr.data.subarray(8)]) },
    ...colours,
    ...parts.map(({ data }): Chunk => ({ type: "IDAT", data: data.subarray(SEQUENCE_BYTES) })),
  ]);
  const frame = sharp(still, { limitInputPixels: false, failOn: "error" });
  return toPixels(frame.extend({ left, top, right, bottom, background: "#0000" }));
}
