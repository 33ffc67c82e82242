/** Which files a page offers for a picture. */
import { closeSync, constants, openSync, readSync } from "node:fs";
import { decoderByContent } from "../image/decoders/table.ts";
import type { Preset } from "../options/settings.ts";
import type { ImageRecord, Output } from "../report/results.ts";

/**
 * - `animation`: a PNG or AVIF that browsers play, and of which an output has only one frame.
 * - `graphic`: any other PNG or GIF, which every browser shows and which may be very light.
 */
export type Kind = "animation" | "graphic" | "other";

const head = Buffer.alloc(65536);

export function kindOf(file: string): Kind {
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const bytes = head.subarray(0, readSync(descriptor, head));
    const format = decoderByContent(bytes, file)?.name;
    if (format === "png" && bytes.includes("\0\0\0\x08acTL")) return "animation";
    if (bytes.toString("latin1", 4, 12) === "ftypavis") return "animation";
    return format === "png" || format === "gif" ? "graphic" : "other";
  } finally {
    closeSync(descriptor);
  }
}

const onlyScales = ({ watermark, aspect, fit }: Preset): boolean =>
  !watermark && !aspect && (fit === "inside" || fit === "outside");

/**
 * The first preset's outputs. A graphic often takes more bytes when it is made smaller: such an
 * output is left out for the wider and lighter file, which may be the original.
 */
export function candidatesOf(
  { source, width, height, bytes, outputs }: ImageRecord & { source: string },
  kind: Kind | undefined,
  presets: Preset[],
): Output[] {
  const own = outputs.filter(({ preset }) => preset === outputs[0].preset);
  const preset = presets.find((one) => one.preset === own[0].preset);
  const mayUseOriginal = kind === "graphic" && preset && onlyScales(preset);
  const all = own.map((output) =>
    mayUseOriginal && output.bytes >= bytes
      ? { path: source, format: output.format, width, height, bytes }
      : output,
  );
  const beats = (a: Output, b: Output): boolean =>
    a.format === b.format && a.width > b.width && a.bytes <= b.bytes;
  const best = all.filter((output) => !all.some((other) => beats(other, output)));
  return [...new Map(best.map((output) => [`${output.format} ${output.path}`, output])).values()];
}
