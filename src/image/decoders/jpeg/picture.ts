/**
 * Decodes a JPEG. If the output is small enough, our own decoder (reduce.ts) decodes the file at a
 * reduced scale. Otherwise sharp decodes it.
 */
import { ThumbsError } from "../../../basics/errors.ts";
import type { SourceFile } from "../../source-file.ts";
import { corrupt, truncated } from "../damage.ts";
import type { Decoded, Picture, Request } from "../picture.ts";
import { shapeOf } from "../shape.ts";
import { sharpInput } from "../sharp.ts";
import { appearanceOf, type Overrides } from "./header.ts";
import { decodeReduced, type Eighths, reducedScale } from "./reduce.ts";
import type { Fault } from "./scan.ts";
import { findFault, MAX_SCANS } from "./scans.ts";
import { type Frame, JpegSegments } from "./segments.ts";

const END_MARKER = Buffer.from([0xff, 0xd9]);
/**
 * For a picture of up to this many pixels, sharp is told to decode it whole instead of streaming
 * it. That is faster, because such a picture fits in the processor's cache.
 */
const MAX_PIXELS_AT_ONCE = 500_000;
const ZERO_RUN = Buffer.alloc(64);
const SECONDS_PER_PIXEL = 15e-9;

/**
 * Returns the `Picture` for a JPEG whose header has been read. The rest of the file is not read
 * until its pixels are needed.
 */
export function jpegPicture(
  header: JpegSegments,
  frame: Frame,
  source: Buffer | SourceFile,
  overrides: Overrides = {},
): Picture {
  const { orientation, colour, pixelAspect } = appearanceOf(header, overrides);
  const { size, squared } = shapeOf({ ...frame, orientation, pixelAspect });
  const pixelCount = frame.width * frame.height;
  const stretch = (size.width * size.height) / pixelCount;
  const allocate = "borrow" in source ? (size: number) => source.borrow(size) : undefined;
  const unreadBytes = "whole" in source && !source.fitsInMemory ? source.size : 0;
  const scaleFor = ({ decode, layout }: Request): Eighths | undefined =>
    decode === "full" ? undefined : reducedScale(header, layout.shrink / stretch);

  const picture = (hasFailed: boolean): Picture => ({
    width: size.width,
    height: size.height,
    frames: 1,
    hasAlpha: false,
    isGrey: frame.components.length === 1,
    exif: header.exif,
    xmp: header.xmp,
    iptc: header.iptc,
    cost: () => ({
      // Allow for the worst case, in which sharp decodes the file. Its libjpeg keeps every
      // coefficient of a progressive file in memory.
      memory:
        unreadBytes +
        pixelCount * (frame.coding === "sequential" ? 2 : 2 * frame.components.length),
      seconds: pixelCount * SECONDS_PER_PIXEL,
    }),
    async decode(requests) {
      const bytes = "whole" in source ? await source.whole() : source;
      const wanted = requests.map(scaleFor);
      const scales = [...new Set(wanted)].filter((scale) => scale !== undefined);
      const reduced = scales.length > 0 ? decodeReduced(bytes, frame, scales, allocate) : [];
      for (const result of reduced) if (typeof result === "string") refuse(result, bytes);
      const isChecked = frame.coding === "sequential" && typeof reduced[0] === "object";
      let forSharp: ReturnType<typeof prepareForSharp> | undefined;
      return requests.map((request, index): Decoded => {
        const pixels = reduced[scales.indexOf(wanted[index] as Eighths)];
        if (typeof pixels === "object") return { pixels, orientation, colour, squared };
        forSharp ??= prepareForSharp(bytes, frame, isChecked, hasFailed);
        const image = sharpInput(forSharp.input, request, {
          autoOrient: false,
          failOn: forSharp.failOn,
          ignoreIcc: frame.components.length !== 4,
          sequentialRead: pixelCount > MAX_PIXELS_AT_ONCE,
        });
        return { image, orientation, colour, squared };
      });
    },
    recover: () => picture(true),
  });
  return picture(false);
}

function refuse(fault: Fault | undefined, bytes: Buffer): void {
  if (fault === undefined || fault === "unknown") return;
  // An interrupted copy can leave the end of a file filled with zeros.
  const isCut = fault === "truncated" || bytes.subarray(-8).every((byte) => byte === 0);
  throw isCut ? truncated() : corrupt("JPEG");
}

/**
 * Checks the file for damage, and returns the bytes and the `failOn` option to give to sharp. sharp
 * is told to ignore warnings only if our own decoder has found every block, because libjpeg warns
 * in the same way about a harmless quirk and about missing pixels. Our decoder always checks a
 * sequential file first, because libvips misses a warning in the last rows. It checks a progressive
 * file only after sharp has failed on it.
 */
function prepareForSharp(
  bytes: Buffer,
  frame: Frame,
  isChecked: boolean,
  hasFailed: boolean,
): { input: Buffer; failOn: "warning" | "none" } {
  if (frame.coding !== "sequential") checkScans(bytes, frame);
  const checks = !isChecked && (frame.coding === "sequential" || hasFailed);
  const fault = checks ? findFault(bytes) : undefined;
  refuse(fault, bytes);
  const isSound = isChecked || (checks && !fault);
  return {
    input: hasFailed ? Buffer.concat([bytes, END_MARKER]) : bytes,
    failOn: isSound ? "none" : "warning",
  };
}

function checkScans(bytes: Buffer, frame: Frame): void {
  const file = new JpegSegments(bytes);
  let start = 0;
  for (let scans = 1; file.nextScan(); scans++) {
    // Limit the number of scans, because libjpeg makes one pass over the whole picture for each
    // scan, and cannot be interrupted.
    if (scans > MAX_SCANS) throw new ThumbsError("CORRUPT", `it has over ${MAX_SCANS} JPEG scans`);
    start ||= file.offset;
  }
  // The remaining checks are for arithmetic coding. Such data never fails to decode, so damage
  // shows only as a missing end marker or as a run of zeros.
  if (frame.coding !== "other") return;
  if (file.ending === "eof") refuse("truncated", bytes);
  if (bytes.subarray(start, file.offset).includes(ZERO_RUN)) refuse("corrupt", bytes);
}
