import { type Pixels, toPixels } from "../pixels.ts";
import { sharp } from "../sharp.ts";

/** Decodes every frame of an encoded file, with as many channels as `like`, and ignores its profile. */
export function decodeLike(file: Buffer, like: Pixels): Promise<Pixels<Buffer>> {
  const image = sharp(file, { animated: true, ignoreIcc: true, limitInputPixels: false });
  return toPixels(like.channels === 4 ? image.ensureAlpha() : image.removeAlpha());
}
