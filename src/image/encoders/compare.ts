/** How far an encoded file is from the pixels that it stands for. */
import { type Pixels, toPixels } from "../pixels.ts";
import { sharp } from "../sharp.ts";

/** As stored, with every frame, and with as many channels as `like`. */
export function decodeLike(file: Buffer, like: Pixels): Promise<Pixels<Buffer>> {
  const image = sharp(file, { animated: true, ignoreIcc: true, limitInputPixels: false });
  return toPixels(like.channels === 4 ? image.ensureAlpha() : image.removeAlpha());
}

/** In decibels. With transparency, the worse of how they look on black and on white. */
export function psnr({ data, channels }: Pixels<Buffer>, { data: other }: Pixels<Buffer>): number {
  let onBlack = 0;
  let onWhite = 0;
  for (let at = 0; at < data.length; at += channels) {
    const alpha = channels === 4 ? data[at + 3] / 255 : 1;
    const otherAlpha = channels === 4 ? other[at + 3] / 255 : 1;
    for (let sample = at; sample < at + 3; sample++) {
      const error = data[sample] * alpha - other[sample] * otherAlpha;
      onBlack += error ** 2;
      onWhite += (error + 255 * (otherAlpha - alpha)) ** 2;
    }
  }
  const samples = (3 * data.length) / channels;
  return 10 * Math.log10((255 ** 2 * samples) / Math.max(onBlack, onWhite));
}
