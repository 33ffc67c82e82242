/**
 * Reads and writes IPTC metadata (IIM datasets), either bare or inside Photoshop's image resources.
 */
import { PHOTOSHOP_ID } from "../containers/jpeg.ts";
import { decodeText } from "./text.ts";
import { type Properties, propertiesOf } from "./xmp.ts";

const TAG_MARKER = 0x1c;
/**
 * The start of the Photoshop resource that holds IPTC: a signature and the resource id. A name and
 * a length follow.
 */
export const IPTC_RESOURCE = "8BIM\x04\x04";

/**
 * Maps the number of each dataset (field) in IPTC's record 2 to the matching XMP property, as the
 * IPTC Photo Metadata Standard defines.
 */
const XMP_NAMES = new Map([
  [5, "dc:title"],
  [25, "dc:subject"],
  [40, "photoshop:Instructions"],
  [80, "dc:creator"],
  [85, "photoshop:AuthorsPosition"],
  [90, "photoshop:City"],
  [92, "Iptc4xmpCore:Location"],
  [95, "photoshop:State"],
  [100, "Iptc4xmpCore:CountryCode"],
  [101, "photoshop:Country"],
  [103, "photoshop:TransmissionReference"],
  [105, "photoshop:Headline"],
  [110, "photoshop:Credit"],
  [115, "photoshop:Source"],
  [116, "dc:rights"],
  [120, "dc:description"],
  [122, "photoshop:CaptionWriter"],
]);
const [DATE_CREATED, TIME_CREATED] = [55, 60];
/**
 * The datasets that describe the source's pixels: its orientation, and a preview's format, version
 * and data.
 */
const PICTORIAL = [131, 200, 201, 202];

interface Dataset {
  record: number;
  number: number;
  value: Buffer;
  /** The whole dataset, including its header. */
  bytes: Buffer;
}

/**
 * Returns the IPTC data in a block that holds either bare IPTC or Photoshop's resources. It steps
 * from one resource to the next, because searching for the signature could match bytes inside an
 * embedded thumbnail.
 */
function iimOf(block: Buffer): Buffer | undefined {
  if (block[0] === TAG_MARKER) return block;
  const hasId = block.toString("latin1", 0, PHOTOSHOP_ID.length) === PHOTOSHOP_ID;
  for (let at = hasId ? PHOTOSHOP_ID.length : 0; at + 12 <= block.length; ) {
    // The resource's name starts with a length byte. The name and the data are each padded to an
    // even length.
    const start = at + 6 + ((block[at + 6] + 2) & ~1) + 4;
    if (start > block.length) break;
    const length = block.readUInt32BE(start - 4);
    if (block.toString("latin1", at, at + 6) === IPTC_RESOURCE)
      return block.subarray(start, start + length);
    at = start + length + (length % 2);
  }
  return undefined;
}

function datasetsOf(block: Buffer | undefined): Dataset[] {
  const iim = block && iimOf(block);
  const datasets: Dataset[] = [];
  for (let at = 0; iim?.[at] === TAG_MARKER && at + 5 <= iim.length; ) {
    const declared = iim.readUInt16BE(at + 3);
    // If the top bit of the length is set, the other bits say how many following bytes hold the
    // real length.
    const start = at + 5 + (declared > 0x7fff ? declared & 0x7fff : 0);
    const extended = iim.subarray(at + 5, start).reduce((sum, byte) => sum * 256 + byte, 0);
    const end = start + (declared > 0x7fff ? extended : declared);
    if (end > iim.length) break;
    const [record, number] = [iim[at + 1], iim[at + 2]];
    datasets.push({
      record,
      number,
      value: iim.subarray(start, end),
      bytes: iim.subarray(at, end),
    });
    at = end;
  }
  return datasets;
}

export function readIptc(block: Buffer | undefined): Properties {
  const datasets = datasetsOf(block).filter(({ record }) => record === 2);
  if (datasets.length === 0) return new Map();
  const texts = (wanted: number): string[] =>
    datasets
      .filter(({ number }) => number === wanted)
      .map(({ value }) => decodeText(value).split("\0")[0]);
  const date = texts(DATE_CREATED)[0]?.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3");
  const time = texts(TIME_CREATED)[0]?.replace(/(\d\d)(?=\d)/g, "$1:");
  return propertiesOf([
    ...[...XMP_NAMES].map(([number, name]): [string, string[]] => [name, texts(number)]),
    ["photoshop:DateCreated", [date && time ? `${date}T${time}` : date]],
  ]);
}

/**
 * Returns the IPTC datasets without the preview and orientation, or undefined if no others remain.
 */
export function iptcWithoutPreview(block: Buffer | undefined): Buffer | undefined {
  const kept = datasetsOf(block).filter(
    ({ record, number }) => record === 1 || (record === 2 && !PICTORIAL.includes(number)),
  );
  return kept.length > 0 ? Buffer.concat(kept.map(({ bytes }) => bytes)) : undefined;
}
