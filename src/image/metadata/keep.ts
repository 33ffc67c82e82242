/** Chooses what `--metadata` carries into an output. */
import type { Recipe } from "../../plan/recipe.ts";
import { TAG } from "../containers/tiff.ts";
import { type Entries, writeTiff } from "../containers/tiff-writer.ts";
import type { Picture } from "../decoders/picture.ts";
import type { Job } from "../job.ts";
import { sharp } from "../sharp.ts";
import { toExifTime } from "./capture-time.ts";
import { Description } from "./description.ts";
import { embed, MAX_JPEG_BLOCK } from "./embed.ts";
import { cameraEntries, portableEntries, TIME_TAG } from "./exif.ts";
import { completed } from "./exif-standard.ts";
import { iptcWithoutPreview } from "./iptc.ts";
import { descendantsOf, type Element, fromTexts, propertiesOf, textsOf, writeXmp } from "./xmp.ts";

const NOTICE = ["dc:creator", "dc:rights"];
/**
 * The properties that `--metadata details` keeps. It is an allow-list, so that no place name or
 * serial number can get through under another name.
 */
const DETAILS = [
  ...NOTICE,
  ...["photoshop:Credit", "xmpRights:UsageTerms", "xmpRights:WebStatement", "xmpRights:Marked"],
  ...["dc:title", "photoshop:Headline", "dc:description", "dc:subject"],
  ...["tiff:Make", "tiff:Model", "aux:Lens", "exifEX:LensModel"],
  ...["exif:ExposureTime", "exif:FNumber", "exif:FocalLength", "exif:ExposureBiasValue"],
  ...["exif:ISOSpeedRatings", "exifEX:PhotographicSensitivity"],
];
const EXIF_TAGS: Partial<Record<string, number>> = {
  "dc:creator": TAG.artist,
  "dc:rights": TAG.copyright,
  "dc:description": TAG.description,
};

/**
 * XMP properties that are no longer true of an output: they describe the source's pixels, or the
 * previews, depth maps and clips attached to it.
 */
const STALE = [
  /^tiff:(Orientation|Image(Width|Length))$/,
  /^exif:(Pixel[XY]Dimension|ColorSpace|MakerNote)$/,
  /^photoshop:(ICCProfile|ColorMode)$/,
  /^xmp:(Thumbnails|PageInfo)$/,
  /^(xmpNote|G?Container|Device|GImage|GDepth|GAudio|hdrgm|HDRGainMap|apdi|darktable):/,
  // Tagged faces and other regions. Their coordinates are wrong once the picture is turned or
  // cropped.
  /:(Regions|RegionInfo|ImageRegion)$/,
  /^exif:Subject(Area|Location)$/,
  /^(GCamera|Camera):(MotionPhoto|MicroVideo)/,
];
/**
 * Matches a long base64 value. A property with such a value is taken to hold an embedded picture,
 * and is dropped whatever its name is.
 */
const ENCODED_DATA = /^[A-Za-z\d+/=\r\n]{256,}$/;

interface Kept {
  exif: Entries;
  xmp: Element[];
  iptc?: Buffer;
}

/**
 * Adds the chosen metadata to an encoded output. sharp's own option is not used, because it reduces
 * EXIF text to ASCII and loses metadata when it is given raw pixels.
 */
export async function withMetadata(
  encoded: Buffer,
  { metadata, format }: Recipe,
  picture: Picture,
  job: Job,
): Promise<Buffer> {
  if (metadata === "none") return encoded;
  const source = new Description(picture, job.sidecar);
  const holdsExif = format !== "gif";
  const { exif, xmp, iptc } = {
    copyright: () => notice(source, holdsExif),
    details: () => details(source),
    all: () => everything(source, picture.iptc, holdsExif),
  }[metadata]();

  const limit = format === "jpeg" ? MAX_JPEG_BLOCK : Number.POSITIVE_INFINITY;
  const isLittleEndian = source.exif?.isLittleEndian ?? true;
  const output = await sharp(encoded, { limitInputPixels: false }).metadata();
  const fields = [...exif].filter(([, entry]) => !(entry instanceof Map && entry.size === 0));
  return embed(encoded, format, {
    exif: within(limit, fields, (some) =>
      writeTiff(completed(new Map(some), output, isLittleEndian), isLittleEndian),
    ),
    xmp: within(limit, xmp, writeXmp),
    iptc: iptc && iptc.length <= limit ? iptc : undefined,
  });
}

/**
 * Builds a metadata block from parts, and drops the largest parts until it fits. Returns undefined
 * if there are no parts.
 */
function within<Part>(
  limit: number,
  parts: Part[],
  write: (parts: Part[]) => Buffer,
): Buffer | undefined {
  if (parts.length === 0) return undefined;
  const block = write(parts);
  if (block.length <= limit) return block;
  const overhead = write([]).length;
  let room = limit - overhead;
  const fitting = parts
    .map((part) => ({ part, size: write([part]).length - overhead }))
    .sort((a, b) => a.size - b.size)
    .filter(({ size }) => {
      room -= size;
      return room >= 0;
    });
  return fitting.length > 0 ? write(fitting.map(({ part }) => part)) : undefined;
}

/**
 * Returns the named properties with only their texts. Anything else nested in them is dropped,
 * because in a damaged XMP packet a property can contain any other data.
 */
const propertiesNamed = (source: Description, names: string[]): Element[] =>
  names.flatMap((name) => source.property(name) ?? []).map(fromTexts);

function asExif(properties: Element[]): Entries {
  return new Map(
    properties.flatMap((property) => {
      const [tag, text] = [EXIF_TAGS[property.name], textsOf(property).join("; ")];
      return tag && text ? [[tag, text]] : [];
    }),
  );
}

function notice(source: Description, holdsExif: boolean): Kept {
  const properties = propertiesNamed(source, NOTICE);
  // Also write XMP if the format cannot hold EXIF, or if a text is not ASCII. EXIF does not state
  // its encoding, so readers could misread such a text.
  const needsXmp = !holdsExif || properties.flatMap(textsOf).some((text) => /[^ -~]/.test(text));
  return { exif: asExif(properties), xmp: needsXmp ? properties : [] };
}

function details(source: Description): Kept {
  const { taken } = source;
  const properties = propertiesNamed(source, DETAILS);
  const exif = new Map([...cameraEntries(source.exif), ...asExif(properties)]);
  // Write the capture time to EXIF only if it includes a time of day and is not in UTC, because
  // EXIF holds only local times.
  if (taken?.includes("T") && !taken.endsWith("Z")) {
    const [time, offset] = toExifTime(taken);
    const photo = (exif.get(TAG.exif) as Entries).set(TIME_TAG.original, time);
    if (offset) photo.set(TIME_TAG.originalOffset, offset);
  }
  return { exif, xmp: [...properties, ...asCreated(taken)] };
}

const asCreated = (taken: string | undefined): Element[] => [
  ...propertiesOf([["photoshop:DateCreated", [taken]]]).values(),
];

function everything(source: Description, iptc: Buffer | undefined, holdsExif: boolean): Kept {
  // If the output cannot hold EXIF, or the source has none, write the properties of `--metadata
  // details` to XMP instead.
  const homeless = source.exif && holdsExif ? [] : details(source).xmp;
  const merged = new Map([
    ...[...homeless, ...propertiesNamed(source, ["xmp:Rating"])].map(
      (property) => [property.name, property] as const,
    ),
    ...source.iptc,
    ...source.xmp,
    ...source.sidecar,
  ]);
  // Camera Raw's editing settings (`crs:`) are dropped unless they are marked as already applied.
  // Otherwise a photo editor would apply them to the output again.
  const isDeveloped = textsOf(merged.get("crs:AlreadyApplied"))[0] === "True";
  const isKept = (property: Element): boolean =>
    (isDeveloped || !property.name.startsWith("crs:")) &&
    !descendantsOf(property).some(
      ({ name, text, attributes }) =>
        STALE.some((stale) => stale.test(name)) ||
        [text, ...Object.values(attributes)].some((value) => ENCODED_DATA.test(value.trim())),
    );
  const exif: Entries = source.exif ? portableEntries(source.exif) : new Map();
  // The rating is removed from EXIF, since the EXIF standard has no such field and XMP carries it.
  exif.delete(TAG.rating);
  return {
    exif: new Map([...exif, ...asExif([...source.sidecar.values()])]),
    xmp: [...merged.values()]
      .map((one) => (DETAILS.includes(one.name) ? fromTexts(one) : one))
      .filter(isKept),
    iptc: iptcWithoutPreview(iptc),
  };
}
