import { randomBytes } from "node:crypto";
import { rawInput } from "./pixels.ts";

const NOISE = { width: 160, height: 120, channels: 3 } as const;

/**
 * Decodes a small JPEG, so that V8 compiles the decoder's loops while the worker waits for its
 * first job. The worker's first photo then takes half as long.
 */
export async function warmUp(): Promise<void> {
  const [bytes, { openJpeg }] = await Promise.all([
    rawInput({ ...NOISE, data: randomBytes(NOISE.width * NOISE.height * NOISE.channels) })
      // This size and the standard Huffman tables make the decoder run the same code as it does for
      // a typical camera's photo.
      .resize(516, 388, { kernel: "nearest" })
      .jpeg({ quality: 90, optimiseCoding: false })
      .toBuffer(),
    import("./decoders/jpeg/open.ts"),
  ]);
  const layout = { width: 32, height: 24, mode: "fill", shrink: 16 } as const;
  await (await openJpeg(bytes)).decode([{ layout, animated: false, decode: "reduced" }]);
}
