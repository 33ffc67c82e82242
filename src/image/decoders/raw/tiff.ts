/**
 * Reads the RAW formats that are built on TIFF: CR2, NEF, NRW, ARW, DNG, ORF, PEF, SRW, RW2 and
 * others.
 */
import type { Dimensions } from "../../../plan/geometry.ts";
import { ADOBE_RGB, type Colour } from "../../colour/step.ts";
import {
  type Directory,
  firstDirectory,
  orientationOf,
  type ReadBytes,
  TAG,
} from "../../containers/tiff.ts";
import { exifColour } from "../../metadata/colour-marks.ts";
import { metadataOfTiff } from "../../metadata/exif.ts";
import { type Candidate, type Contents, sizeOf, uintAt } from "./contents.ts";
import { JPEG_FIELDS, pointedTo, readMakerNote } from "./maker-notes.ts";
import { directoriesOf, isCr2, isOrf, isReduced, isSensorData, sensorsOf } from "./sniff.ts";

const DNG_TAG = { cropSize: 0xc620, previewColour: 0xc71a };
const PRO_PHOTO: Colour = {
  kind: "primaries",
  chromaticities: [0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001, 0.3457, 0.3585],
  gamma: 1.8,
};
const DNG_PREVIEW_COLOURS: Partial<Record<number, Colour>> = { 3: ADOBE_RGB, 4: PRO_PHOTO };
const JPEG_COMPRESSIONS = [6, 7];
const TILE_SIZE = [322, 323];
const JPEG_XL = 52546;
/**
 * The largest width, in pixels, at which a size in EXIF is assumed to describe a preview and not
 * the photo. Such a size is ignored. This limit is used only if the file has no TIFF directory of
 * sensor data to check the size against.
 */
const MAX_THUMBNAIL_WIDTH = 640;

const sizeIn = (directory: Directory): Dimensions | undefined =>
  sizeOf(directory.number(TAG.width), directory.number(TAG.height));

function stripsOf(directory: Directory): Candidate[] {
  const isTiled = directory.has(TAG.tileOffsets);
  const lengths = directory.numbers(isTiled ? TAG.tileByteCounts : TAG.stripByteCounts);
  return directory
    .numbers(isTiled ? TAG.tileOffsets : TAG.stripOffsets)
    .map((offset, index) => ({ offset, length: lengths[index] ?? 0 }));
}

/**
 * Returns the byte ranges in a TIFF directory that may hold a preview. In a DNG, a directory's
 * pixel data is included only if the directory is marked as a reduced-size copy, because masks and
 * depth maps can be JPEGs too.
 */
function previewsIn(directory: Directory, isDng: boolean): Candidate[] {
  const isPicture = !isSensorData(directory) && (!isDng || isReduced(directory));
  const compression = directory.number(TAG.compression) ?? 0;
  const isJpegXl = compression === JPEG_XL;
  const isOnePiece =
    (directory.fields.get(TAG.tileOffsets) ?? directory.fields.get(TAG.stripOffsets))?.count === 1;
  // Skip a tile that is larger than its picture, because its padding would show.
  const isUnpadded = [TAG.width, TAG.height].every(
    (tag, axis) =>
      (directory.number(TILE_SIZE[axis]) ?? directory.number(tag)) === directory.number(tag),
  );
  const isCoded = isJpegXl || JPEG_COMPRESSIONS.includes(compression);
  const strips = isPicture && isCoded && isOnePiece && isUnpadded ? stripsOf(directory) : [];
  const colour = DNG_PREVIEW_COLOURS[directory.number(DNG_TAG.previewColour) ?? 0];
  return [...pointedTo(directory, JPEG_FIELDS), ...strips].map((one) => ({
    ...one,
    colour,
    isJpegXl,
  }));
}

function photoSize(
  first: Directory,
  sensor?: Directory,
  noted?: Dimensions,
): Dimensions | undefined {
  const photo = first.child(TAG.exif);
  const stated = sizeOf(photo?.number(TAG.pixelWidth), photo?.number(TAG.pixelHeight));
  const whole = sensor && sizeIn(sensor);
  if (!whole) return stated && stated.width > MAX_THUMBNAIL_WIDTH ? stated : undefined;
  const crop = sizeOf(...sensor.numbers(DNG_TAG.cropSize, 2)) ?? noted;
  const isOfSensor = stated && stated.width <= whole.width && stated.width > 0.9 * whole.width;
  return crop ?? (isOfSensor ? stated : whole);
}

export function readTiff(read: ReadBytes, fileSize: number): Contents {
  const first = firstDirectory(read);
  if (!first) return { candidates: [], end: Number.POSITIVE_INFINITY };
  const head = read(0, 16);
  const directories = directoriesOf(first);
  const [sensor] = isOrf(head) ? [first] : sensorsOf(first);
  const isDng = first.has(TAG.dngVersion);

  // Ignore the camera's maker note in a DNG. A DNG's previews were made by the program that
  // converted the file, so the note does not describe them.
  const note = isDng ? undefined : readMakerNote(first);
  const colour = isDng ? undefined : note?.isAdobeRgb ? ADOBE_RGB : exifColour(first);
  const candidates = directories.flatMap((directory) => previewsIn(directory, isDng));
  candidates.push(...(note?.candidates ?? []));

  let [end, pixelBytes] = [0, 0];
  for (const { offset, length } of directories.flatMap(stripsOf)) {
    end = Math.max(end, offset + length);
    pixelBytes += length;
  }
  const links = [
    uintAt(head, 4, 4, first.isLittleEndian ? "LE" : "BE"),
    ...first.numbers(TAG.subIfds, 16),
  ];
  // A CR2's header points to its sensor's directory.
  if (isCr2(head)) links.push(head.readUInt32LE(12));
  return {
    candidates,
    size: photoSize(first, sensor, note?.crop),
    orientation: orientationOf(first),
    colour,
    end: Math.max(end, ...links.map((offset) => offset + 2)),
    isPlainTiff: !sensor && !isDng && !isCr2(head) && pixelBytes > fileSize / 2,
    ...metadataOfTiff(first),
  };
}

const RW2_TAG = { width: 2, height: 3, top: 4, left: 5, bottom: 6, right: 7, format: 0x2d };
const RW2_JPEGS = [0x2e, 0x127];
const RW2_SENSOR_OFFSET = 0x118;

/** Reads Panasonic's RW2. Its tags differ from TIFF's, and the photo's EXIF is in its preview. */
export function readRw2(read: ReadBytes): Contents {
  const first = firstDirectory(read);
  if (!first) return { candidates: [], end: Number.POSITIVE_INFINITY };
  const [width, height, top, left, bottom, right, format] = Object.values(RW2_TAG).map(
    (tag) => first.number(tag) ?? 0,
  );
  const candidates = RW2_JPEGS.flatMap((tag) => first.fields.get(tag) ?? []);
  // No field gives the length of the sensor data, so use a lower bound. In formats up to 7, a pixel
  // takes more than 9 bits. Later formats compress by varying amounts, so only 2 bits a pixel are
  // assumed.
  const leastBytes = width * height * (format < 8 ? 9 / 8 : 1 / 4);
  return {
    candidates,
    size: sizeOf(right - left, bottom - top),
    orientation: first.has(TAG.orientation) ? orientationOf(first) : undefined,
    end: (first.number(RW2_SENSOR_OFFSET) ?? 0) + Math.floor(leastBytes),
    ...(candidates.length === 0 && metadataOfTiff(first)),
  };
}
