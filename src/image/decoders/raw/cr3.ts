/**
 * Reads Canon's CR3, which is built like an MP4. Its EXIF is in four boxes, and its pictures are
 * tracks.
 */
import { ADOBE_RGB } from "../../colour/step.ts";
import { boxesInFile, findBox, type RangeReader } from "../../containers/boxes.ts";
import { firstDirectory, orientationOf, TAG } from "../../containers/tiff.ts";
import { writeTiff } from "../../containers/tiff-writer.ts";
import { portableEntries } from "../../metadata/exif.ts";
import { XMP_UUID } from "../../metadata/extract.ts";
import { type Candidate, type Contents, sizeOf, uintAt } from "./contents.ts";
import { canon } from "./maker-notes.ts";

const UUID = {
  canon: "85c0b687820f11e08111f4ce462b6a48",
  preview: "eaf42b5e1c984b88b9fbb7dc406e4d16",
  xmp: XMP_UUID,
};
/**
 * The number of bytes before the JPEG in the preview box. They are eight leading bytes, a PRVW box
 * header, and the JPEG's dimensions and length.
 */
const BEFORE_PREVIEW = 32;
const MAX_BOX_BYTES = 4 << 20;

/** Returns where a track's first sample lies. In a CR3's first track, that is a full-size JPEG. */
function firstSample(track: Buffer): Candidate[] {
  const [sizes, offsets] = ["stsz", "co64"].map((type) =>
    findBox(track, "mdia", "minf", "stbl", type),
  );
  if (!sizes || !offsets) return [];
  const length = uintAt(sizes, 4, 4, "BE") || uintAt(sizes, 12, 4, "BE");
  return [{ offset: uintAt(offsets, 10, 6, "BE"), length }];
}

export async function readCr3(file: RangeReader): Promise<Contents> {
  let moov: Buffer = Buffer.alloc(0);
  let xmp: Buffer | undefined;
  let end = Number.POSITIVE_INFINITY;
  const candidates: Candidate[] = [];
  for await (const box of boxesInFile(file)) {
    const length = box.end - box.start;
    const body = () => file.read(box.start, Math.min(length, MAX_BOX_BYTES));
    if (box.type === "moov") moov = await body();
    else if (box.type === UUID.xmp) xmp = await body();
    else if (box.type === UUID.preview)
      candidates.push({ offset: box.start + BEFORE_PREVIEW, length: length - BEFORE_PREVIEW });
    else if (box.type === "mdat") {
      end = box.end;
      break;
    }
  }
  const track = findBox(moov, "trak");
  if (track) candidates.push(...firstSample(track));

  const [first, photo, note, gps] = ["CMT1", "CMT2", "CMT3", "CMT4"].map((type) =>
    firstDirectory(findBox(moov, UUID.canon, type)),
  );
  return {
    candidates,
    colour: canon(note).isAdobeRgb ? ADOBE_RGB : undefined,
    size: sizeOf(first?.number(TAG.width), first?.number(TAG.height)),
    orientation: orientationOf(first),
    end,
    exif: first && writeTiff(portableEntries(first, photo, gps), first.isLittleEndian),
    xmp,
  };
}
