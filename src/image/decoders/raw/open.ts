/**
 * Opens a camera RAW file. It uses an embedded preview if one is large enough, or else the sensor
 * data.
 */
import { ThumbsError } from "../../../basics/errors.ts";
import { firstDirectory } from "../../containers/tiff.ts";
import { exifColour } from "../../metadata/colour-marks.ts";
import type { SourceFile } from "../../source-file.ts";
import type { Opener } from "../picture.ts";
import { readContainer } from "./container.ts";
import type { Contents } from "./contents.ts";
import { fromPreviews } from "./from-previews.ts";
import { findPreviews, jpegXlPreviewAt } from "./previews.ts";

/**
 * A run of zeros to compare with the end of the sensor data. Data that ends in this many zeros is
 * damaged, because padding is shorter and real sensor data has noise.
 */
const ZEROS = Buffer.alloc(64 << 10);

export const open: Opener = async (file, options) => {
  const { recipes } = options.job;
  const stated = await readContainer(file);
  if (stated.isPlainTiff) {
    // Load the whole file before passing it to the TIFF decoder. Otherwise the hash of the file's
    // content would cover only the parts of the header that have been read so far.
    await file.whole();
    return (await import("../tiff/open.ts")).open(file, { ...options, format: "tiff" });
  }

  const previews = await findPreviews(file, stated.candidates);
  const described = previews.find(({ exif }) => exif);
  const contents = {
    ...stated,
    orientation: stated.orientation ?? described?.orientation ?? 1,
    colour: stated.exif ? stated.colour : exifColour(firstDirectory(described?.exif)),
    exif: stated.exif ?? described?.exif,
    xmp: stated.xmp ?? described?.xmp,
    iptc: stated.iptc ?? described?.iptc,
  };
  const picture = fromPreviews(previews, contents, recipes);
  if (picture) return picture;

  const inJpegXl = stated.candidates.filter(({ isJpegXl }) => isJpegXl);
  if (inJpegXl.length > 0) {
    if (!options.isolated) return undefined;
    previews.push(...(await findPreviews(file, inJpegXl, jpegXlPreviewAt)));
    const served = fromPreviews(previews, contents, recipes);
    if (served) return served;
  }

  await checkIsWhole(file, contents);
  if (!options.isolated) return undefined;
  const { developed, readHeader } = await import("./libraw.ts");
  const bytes = await file.whole();
  const { size, preview } = await readHeader(bytes);
  const sized = { ...contents, size: contents.size ?? size };
  const all = preview ? [...previews, preview] : previews;
  return fromPreviews(all, sized, recipes) ?? developed(bytes, size, contents, all);
};

/**
 * Throws if the sensor data is cut short or ends in zeros. LibRaw would report no error, and would
 * draw the missing part as black or as stripes.
 */
async function checkIsWhole(file: SourceFile, { end, candidates }: Contents): Promise<void> {
  const lacking = (why: string): ThumbsError =>
    new ThumbsError(
      "TRUNCATED",
      `the file is truncated: ${why}; copy it again from the card or a backup`,
    );
  const isCut =
    end > file.size || candidates.some(({ offset, length }) => offset + length > file.size);
  if (isCut) throw lacking("its sensor data ends early, and it has no preview for this size");
  if (ZEROS.equals(await file.read(end - ZEROS.length, ZEROS.length)))
    throw lacking("its sensor data ends in zeros, as after a failed copy");
}
