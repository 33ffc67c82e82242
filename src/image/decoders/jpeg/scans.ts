/**
 * Reads those scans of a JPEG that are needed to decode it at a reduced size. It can also read
 * every scan, to check the file for damage.
 */
import { holdsZeroRun } from "./bitstream.ts";
import { clearCoefficients, type Grid, MAX_COEFFICIENTS } from "./coefficients.ts";
import { type Fault, mcuGrid, readScan } from "./scan.ts";
import { JpegSegments } from "./segments.ts";

/**
 * The most scans that a file may have. Real encoders write about ten, and each costs a pass over
 * the picture.
 */
export const MAX_SCANS = 100;
const NEVER_SENT = 16;

/**
 * Reads every block of a file to check for damage. Returns the fault, or undefined if there is
 * none.
 */
export function findFault(bytes: Buffer): Fault | undefined {
  const result = readCoefficients(bytes, [1, 1, 1, 1], true);
  return typeof result === "string" ? result : undefined;
}

/**
 * Decodes the first `keep[component]` coefficients of every block, and skips the rest. With
 * `checkAll`, it also reads the scans that it would otherwise skip, to check them for damage. The
 * coefficients are stored in a shared array, so the result is valid only until the next file is
 * read.
 */
export function readCoefficients(bytes: Buffer, keep: number[], checkAll = false): Grid[] | Fault {
  const file = new JpegSegments(bytes);
  let scan = file.nextScan();
  const { frame } = file;
  if (!scan || !frame) return file.ending === "eof" ? "truncated" : "unknown";
  if (frame.coding === "other") return "unknown";

  const mcus = mcuGrid(frame);
  // Every block takes at least one bit, so a file with fewer bits than blocks is truncated. This
  // check limits the memory that a false size in the header can claim.
  if ((frame.width * frame.height) / 64 > bytes.length * 8) return "truncated";
  let length = 1;
  const grids = frame.components.map(({ h, v }, index): Grid => {
    const start = length | 0;
    length += mcus.across * h * mcus.down * v * keep[index];
    const missingBits = new Array(64).fill(NEVER_SENT);
    return {
      start,
      blocksAcross: (mcus.across * h) | 0,
      keep: keep[index] | 0,
      quant: [],
      missingBits,
    };
  });
  if (length > MAX_COEFFICIENTS) return "unknown";
  clearCoefficients(length);
  const nonzero =
    checkAll && frame.coding === "progressive" ? new Uint8Array(8 * length) : undefined;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const bitsToCome = grids.map(() => new Array<number>(64).fill(NEVER_SENT));

  for (let count = 0; scan; ) {
    if (++count > MAX_SCANS) return "unknown";
    // Reading an AC refinement scan needs all 63 coefficients, so such scans are skipped.
    const holdsKept = scan.first < keep[scan.parts[0].index];
    const wanted = checkAll || scan.first === 0 || (holdsKept && !scan.refines);
    for (const { index } of scan.parts) {
      const grid = grids[index];
      if (bitsToCome[index][scan.first] !== (scan.refines ? scan.lowBit + 1 : NEVER_SENT)) {
        return "unknown";
      }
      bitsToCome[index].fill(scan.lowBit, scan.first, scan.last + 1);
      if (wanted) grid.missingBits.fill(scan.lowBit, scan.first, scan.last + 1);
      if (grid.quant.length === 0)
        grid.quant = file.quantTables[frame.components[index].quantTable];
      if (!grid.quant) return "unknown";
    }
    const fault = wanted ? readScan(file, frame, scan, grids, nonzero) : undefined;
    if (fault) return fault;
    const isComplete = bitsToCome.every((bits) => bits.every((bit) => bit === 0));
    if (isComplete && wanted) return grids;
    const start = file.offset;
    scan = file.nextScan();
    // A skipped scan is not decoded, so it can be checked only for a run of zeros and for a missing
    // end marker. In either case, report that this decoder cannot tell whether the file is damaged.
    if (!wanted && holdsZeroRun(view, start, Math.min(file.offset, bytes.length))) return "unknown";
    if (isComplete) return !scan && file.ending === "marker" ? grids : "unknown";
  }
  return file.ending === "malformed" ? "corrupt" : "truncated";
}
