/** JPEG: the reduced decoder where the size allows, and sharp wherever that declines. */
import { ThumbsError } from "../../../basics/errors.ts";
import { upright } from "../../../plan/geometry.ts";
import { isSrgb } from "../../colour/icc.ts";
import { type Colour, iccColour } from "../../colour/step.ts";
import { orientationOf } from "../../containers/tiff.ts";
import { truncated } from "../damage.ts";
import type { Decoded, Opener, Picture, Request } from "../picture.ts";
import { openWithSharp, sharpInput } from "../sharp.ts";
import { withOrientation } from "./orientation.ts";
import { decodeReduced, type Eighths, reducedScale } from "./reduce.ts";
import { findFault, MAX_SCANS } from "./scans.ts";
import { Segments } from "./segments.ts";

const END_MARKER = Buffer.from([0xff, 0xd9]);
/** A picture that fits the processor's cache is quicker decoded whole than streamed. */
const MAX_PIXELS_AT_ONCE = 500_000;
const SECONDS_PER_PIXEL = 15e-9;

export const open: Opener = async (file) =>
  file.fitsInMemory ? openJpeg(await file.whole()) : openWithSharp(file.path, "jpeg");

/** What a container says about a JPEG inside it. Each replaces what the JPEG says itself. */
export interface Overrides {
  /** As in EXIF, from 1 to 8. */
  orientation?: number;
  colour?: Colour;
}

export async function openJpeg(bytes: Buffer, overrides: Overrides = {}): Promise<Picture> {
  const header = new Segments(bytes);
  const hasScan = header.nextScan() !== undefined;
  const { frame, exif, xmp, icc } = header;
  if (header.ending === "eof") throw truncated();
  if (!hasScan || !frame) return openWithSharp(bytes, "jpeg");

  const pixelCount = frame.width * frame.height;
  const sequentialRead = pixelCount > MAX_PIXELS_AT_ONCE;
  const { orientation = orientationOf(exif), colour } = overrides;
  const scaleFor = ({ decode, keepsMetadata, layout }: Request): Eighths | undefined =>
    decode !== "full" && !keepsMetadata ? reducedScale(header, layout.shrink) : undefined;

  const picture = (input: Buffer, failOn: "warning" | "none"): Picture => ({
    ...upright(frame, orientation),
    frames: 1,
    hasAlpha: false,
    isGrey: frame.components.length === 1,
    exif,
    xmp,
    cost: () => ({
      // libjpeg holds every coefficient of a progressive file, and it may be left to libjpeg.
      memory: pixelCount * (frame.coding === "sequential" ? 1 : 2 * frame.components.length),
      seconds: pixelCount * SECONDS_PER_PIXEL,
    }),
    async decode(requests): Promise<Decoded[]> {
      const scales = [...new Set(requests.map(scaleFor))].filter((scale) => scale !== undefined);
      const decoded = scales.length > 0 ? decodeReduced(bytes, frame, scales) : [];
      // libvips overlooks data that stops short in the last rows it reads, and paints them grey.
      const isSuspect = decoded.includes(undefined) && frame.coding === "sequential";
      if (isSuspect && findFault(bytes) === "truncated") throw truncated();
      const reduced = new Map<Eighths | undefined, Decoded>();
      for (const [index, pixels] of decoded.entries()) {
        if (pixels)
          reduced.set(scales[index], { pixels, orientation, colour: colour ?? iccColour(icc) });
      }
      const inputs = requests.map((request) => reduced.get(scaleFor(request)));
      if (frame.coding !== "sequential" && inputs.includes(undefined)) checkScanCount(bytes);
      const ignoreIcc =
        colour !== undefined ||
        (icc !== undefined && frame.components.length === 3 && (await isSrgb(icc)));
      const isTagged = !inputs.includes(undefined) || overrides.orientation === undefined;
      const tagged = isTagged ? input : withOrientation(input, orientation);
      const options = { failOn, ignoreIcc, sequentialRead };
      return requests.map(
        (request, index) =>
          inputs[index] ?? { image: sharpInput(tagged, request, options), colour },
      );
    },
    // libjpeg gives the same kind of warning for a harmless quirk as for missing pixels, so sharp is
    // told to ignore warnings only once our own decoder has found every block.
    recover(): Picture {
      const fault = findFault(bytes);
      if (fault === "truncated") throw truncated();
      if (fault === "corrupt") throw new ThumbsError("CORRUPT", "its JPEG pixel data is damaged");
      return picture(Buffer.concat([bytes, END_MARKER]), fault ? "warning" : "none");
    },
  });
  return picture(bytes, "warning");
}

/** libjpeg would make a pass over the whole picture for each, with no way to stop it. */
function checkScanCount(bytes: Buffer): void {
  const file = new Segments(bytes);
  for (let scans = 1; file.nextScan(); scans++) {
    if (scans > MAX_SCANS) throw new ThumbsError("CORRUPT", `it has over ${MAX_SCANS} JPEG scans`);
  }
}
