/** Parses a JPEG's marker segments (ITU-T T.81, annex B). */
import { MARKER, nextSegment, PHOTOSHOP_ID, XMP_ID } from "../../containers/jpeg.ts";
import { EXIF_ID } from "../../containers/tiff.ts";
import { STANDARD_TABLES } from "./standard-tables.ts";

export const RST0 = MARKER.rst0;
const ICC_ID = "ICC_PROFILE\0";

export interface Component {
  id: number;
  /**
   * The sampling factors. They say how many of this component's blocks lie across (`h`) and down
   * (`v`) in one MCU, the group of blocks that a scan repeats.
   */
  h: number;
  v: number;
  quantTable: number;
}

export interface Frame {
  width: number;
  height: number;
  /**
   * `other` stands for arithmetic, lossless or hierarchical coding, or samples that are not 8-bit.
   */
  coding: "sequential" | "progressive" | "other";
  /** The name of a feature of this file that sharp cannot read, if there is one. */
  unsupported?: string;
  components: Component[];
}

export interface Scan {
  /**
   * The scan's components: each one's index in the frame, and its DC and AC Huffman table
   * definitions.
   */
  parts: { index: number; dc?: Buffer; ac?: Buffer }[];
  /** The zigzag positions of the first and last coefficients that the scan holds. */
  first: number;
  last: number;
  refines: boolean;
  /** The number of low bits of each coefficient that this scan omits. Later scans supply them. */
  lowBit: number;
}

function unsupportedIn(marker: number, bits: number): string | undefined {
  if (marker & 4) return "hierarchical JPEG coding";
  if ((marker & 3) === 3) return "lossless JPEG coding";
  return bits === 12 ? "12-bit JPEG samples" : undefined;
}

/** Walks a file from scan to scan, keeping the tables that are in force. */
export class JpegSegments {
  frame?: Frame;
  exif?: Buffer;
  xmp?: Buffer;
  jfif?: Buffer;
  /**
   * The multi-picture (MPF) index, which lists the extra pictures in the file, and the file offset
   * at which the index starts.
   */
  mpf?: { index: Buffer; offset: number };
  adobeTransform?: number;
  restartInterval = 0;
  /** The quantisation steps of each table, in zigzag order. */
  readonly quantTables: number[][] = [];
  /**
   * Why there are no more scans: the parser reached the end marker, the end of the bytes, or a
   * malformed segment. It is undefined until then.
   */
  ending?: "marker" | "eof" | "malformed";
  offset = 2;
  private readonly huffmanTables = new Map(STANDARD_TABLES);
  private readonly iccChunks: Buffer[] = [];
  private readonly iptcParts: Buffer[] = [];

  constructor(readonly bytes: Buffer) {}

  get iptc(): Buffer | undefined {
    return this.iptcParts.length > 0 ? Buffer.concat(this.iptcParts) : undefined;
  }

  get icc(): Buffer | undefined {
    if (this.iccChunks.length === 0) return undefined;
    const ordered = this.iccChunks.toSorted((a, b) => a[0] - b[0]);
    return Buffer.concat(ordered.map((chunk) => chunk.subarray(2)));
  }

  /**
   * Reads up to the next scan and returns its header, leaving `offset` at its first byte of data.
   */
  nextScan(): Scan | undefined {
    const { bytes } = this;
    while (!this.ending) {
      const segment = nextSegment(bytes, this.offset);
      this.offset = segment?.end ?? bytes.length;
      if (!segment || segment.end > bytes.length) this.ending = "eof";
      else if (segment.marker === MARKER.eoi) this.ending = "marker";
      else if (segment.marker === MARKER.sos) {
        const scan = this.readScan(segment.body);
        if (scan) return scan;
        this.ending = "malformed";
      } else if (!this.readSegment(segment.marker, segment.body)) this.ending = "malformed";
    }
    return undefined;
  }

  private readSegment(marker: number, body: Buffer): boolean {
    if (marker === MARKER.soi) return false;
    if (marker === MARKER.dht) return this.readHuffmanTables(body);
    if (marker === MARKER.dqt) return this.readQuantTables(body);
    if (marker <= MARKER.lastFrame && marker !== MARKER.dac) return this.readFrame(marker, body);
    if (marker === MARKER.dri) {
      this.restartInterval = (body[0] << 8) | body[1];
      return body.length === 2;
    }
    const after = (id: string): Buffer | undefined =>
      body.toString("latin1", 0, id.length) === id ? body.subarray(id.length) : undefined;
    if (marker === MARKER.app0) this.jfif ??= after("JFIF\0");
    else if (marker === MARKER.app1) {
      this.exif ??= after(EXIF_ID);
      this.xmp ??= after(XMP_ID);
    } else if (marker === MARKER.app2) {
      const chunk = after(ICC_ID);
      if (chunk) this.iccChunks.push(chunk);
      const index = after("MPF\0");
      if (index) this.mpf ??= { index, offset: this.offset - index.length };
    } else if (marker === MARKER.app13) {
      const part = after(PHOTOSHOP_ID);
      if (part) this.iptcParts.push(part);
    } else if (marker === MARKER.app14) {
      this.adobeTransform ??= after("Adobe")?.[6];
    }
    return true;
  }

  private readFrame(marker: number, body: Buffer): boolean {
    const count = body[5];
    if (this.frame || !(count >= 1 && count <= 4) || body.length !== 6 + 3 * count) return false;
    const components = Array.from({ length: count }, (_, index): Component => {
      const [id, sampling, quantTable] = body.subarray(6 + 3 * index);
      return { id, h: sampling >> 4, v: sampling & 15, quantTable };
    });
    const huffman = marker === MARKER.progressive ? "progressive" : "sequential";
    const coding = marker <= MARKER.progressive && body[0] === 8 ? huffman : "other";
    const [height, width] = [body.readUInt16BE(1), body.readUInt16BE(3)];
    if (!width || !height || components.some(({ h, v }) => !h || !v || h > 4 || v > 4))
      return false;
    // If there is only one component, ignore its declared sampling factors. They matter only when
    // the blocks of several components are interleaved.
    if (count === 1) components[0] = { ...components[0], h: 1, v: 1 };
    this.frame = { width, height, coding, components, unsupported: unsupportedIn(marker, body[0]) };
    return true;
  }

  private readHuffmanTables(body: Buffer): boolean {
    let at = 0;
    while (at + 17 <= body.length) {
      const end = at + 17 + body.subarray(at + 1, at + 17).reduce((sum, count) => sum + count);
      this.huffmanTables.set(body[at], body.subarray(at + 1, end));
      at = end;
    }
    return at === body.length;
  }

  private readQuantTables(body: Buffer): boolean {
    for (let at = 0; at < body.length; ) {
      const stepBytes = body[at] >> 4 ? 2 : 1;
      const end = at + 1 + 64 * stepBytes;
      if (end > body.length) return false;
      const steps: number[] = [];
      for (let step = at + 1; step < end; step += stepBytes) {
        steps.push(body.readUIntBE(step, stepBytes));
      }
      this.quantTables[body[at] & 15] = steps;
      at = end;
    }
    return true;
  }

  private readScan(body: Buffer): Scan | undefined {
    const { frame } = this;
    const count = body[0];
    if (!frame || !(count >= 1 && count <= 4) || body.length !== 4 + 2 * count) return undefined;
    const parts = Array.from({ length: count }, (_, part) => ({
      index: frame.components.findIndex(({ id }) => id === body[1 + 2 * part]),
      dc: this.huffmanTables.get(body[2 + 2 * part] >> 4),
      ac: this.huffmanTables.get(0x10 | (body[2 + 2 * part] & 15)),
    }));
    const indices = new Set(parts.map(({ index }) => index));
    if (indices.has(-1) || indices.size !== count) return undefined;
    // Ignore the header's last three bytes unless the file is progressive. A sequential scan does
    // not need them, and Samsung phones wrongly set them to zero.
    const [first, last, bits] = frame.coding === "progressive" ? body.subarray(-3) : [0, 63, 0];
    if (first > last || last > 63 || (first > 0 && count > 1) || (bits & 15) > 13) return undefined;
    return { parts, first, last, refines: bits >> 4 !== 0, lowBit: bits & 15 };
  }
}
