import { BATCH_BLOCKS, Bitstream } from "./bitstream.ts";
import { clearCoefficients, MAX_COEFFICIENTS } from "./coefficients.ts";
import { loadTable } from "./huffman.ts";
import { readAcFirst, readDcFirst, readDcRefinement } from "./progressive.ts";
import type { BlockSlot, McuReader, ScanState } from "./reader.ts";
import { type Frame, RST0, type Scan, Segments } from "./segments.ts";
import { sequentialReader } from "./sequential.ts";

/** What is wrong with a file's pixel data. `unknown` is a file that this decoder cannot judge. */
export type Fault = "truncated" | "corrupt" | "unknown";

/** The low coefficients of one component: `keep` for each block, row by row. */
export interface Grid {
  start: number;
  blocksAcross: number;
  keep: number;
  quant: number[];
  /** For each coefficient, the low bits that were not decoded. */
  missingBits: number[];
}

/** Real encoders write about ten. Each costs a pass over the whole picture. */
export const MAX_SCANS = 100;
const MAX_MCU_BLOCKS = 10;
const NEVER_SENT = 16;

/** Checks that every block of a file is there. */
export function findFault(bytes: Buffer): Fault | undefined {
  const result = readCoefficients(bytes, [1, 1, 1, 1], true);
  return typeof result === "string" ? result : undefined;
}

/**
 * Decodes the first `keep[component]` coefficients of every block, and passes over the rest.
 * `checkAll` also walks the scans that hold none of them. They stand until the next file is read.
 */
export function readCoefficients(bytes: Buffer, keep: number[], checkAll = false): Grid[] | Fault {
  const file = new Segments(bytes);
  let scan = file.nextScan();
  const { frame } = file;
  if (!scan || !frame) return file.ending === "eof" ? "truncated" : "unknown";
  if (frame.coding === "other") return "unknown";

  const mcus = mcuGrid(frame);
  // Every block takes at least one bit, which bounds the memory that a header can ask for.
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
  const bitsToCome = grids.map(() => new Array<number>(64).fill(NEVER_SENT));

  for (let count = 0; scan; scan = file.nextScan()) {
    if (++count > MAX_SCANS) return "unknown";
    // An AC refinement cannot be read without all 63 coefficients, so those bits are given up.
    const holdsKept = scan.first < keep[scan.parts[0].index];
    const wanted = scan.first === 0 || (!scan.refines && (holdsKept || checkAll));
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
    const fault = wanted ? readScan(file, frame, scan, grids) : undefined;
    if (fault) return fault;
    const isWhole = bitsToCome.every((bits) => bits.every((bit) => bit === 0));
    if (isWhole && frame.coding === "sequential") return grids;
    if (isWhole) {
      // The last scan was not decoded, so only the end marker shows that it is all there.
      return !file.nextScan() && file.ending === "marker" ? grids : "unknown";
    }
  }
  return file.ending === "malformed" ? "corrupt" : "truncated";
}

function mcuGrid(frame: Frame, only?: number): { across: number; down: number } {
  const { components, width, height } = frame;
  const { h, v } = only === undefined ? { h: 1, v: 1 } : components[only];
  return {
    across: Math.ceil((width * h) / (8 * Math.max(...components.map(({ h }) => h)))),
    down: Math.ceil((height * v) / (8 * Math.max(...components.map(({ v }) => v)))),
  };
}

function readerFor(
  frame: Frame,
  scan: Scan,
  stream: Bitstream,
  slots: BlockSlot[],
): McuReader | undefined {
  const tablesLoaded = slots.every(({ dcTable, acTable }) => dcTable >= 0 && acTable >= 0);
  if (!tablesLoaded || slots.length > MAX_MCU_BLOCKS) return undefined;
  if (frame.coding === "sequential") return sequentialReader(stream, slots);
  if (scan.first > 0) return readAcFirst;
  if (scan.last > 0) return undefined;
  return scan.refines ? readDcRefinement : readDcFirst;
}

function blockSlots(frame: Frame, scan: Scan, grids: Grid[]): BlockSlot[] {
  const slots: BlockSlot[] = [];
  for (const { index, dc, ac } of scan.parts) {
    const dcTable = scan.first === 0 && !scan.refines ? loadTable(dc, "dc") : 0;
    const acTable = scan.last > 0 ? loadTable(ac, scan.first === 0 ? "ac" : "band") : 0;
    const { h, v } = scan.parts.length > 1 ? frame.components[index] : { h: 1, v: 1 };
    const { blocksAcross, keep } = grids[index];
    const [step, rowStep] = [h * keep, (v * blocksAcross * keep) | 0];
    for (let block = 0; block < h * v; block++) {
      const offset = (Math.floor(block / h) * blocksAcross + (block % h)) * keep;
      const start = (grids[index].start + offset) | 0;
      slots.push({ component: index, dcTable, acTable, keep, start, step, rowStep });
    }
  }
  return slots;
}

function readScan(file: Segments, frame: Frame, scan: Scan, grids: Grid[]): Fault | undefined {
  const slots = blockSlots(frame, scan, grids);
  const stream = new Bitstream(file.bytes, file.offset);
  const read = readerFor(frame, scan, stream, slots);
  if (!read) return "unknown";
  const state: ScanState = {
    stream,
    slots,
    predictions: new Int32Array(4),
    emptyRun: 0,
    first: scan.first,
    last: scan.last,
    lowBit: scan.lowBit,
  };
  const { across, down } = mcuGrid(frame, scan.parts.length > 1 ? undefined : scan.parts[0].index);
  const interval = (file.restartInterval || across * down) | 0;
  const restarts = { interval, left: interval };
  let fault: Fault | undefined;
  for (let row = 0; row < down && !fault; row++) fault = readRow(state, read, across, restarts);
  file.offset = stream.offset;
  return fault;
}

/** `restarts` counts MCUs, and is carried from row to row. */
function readRow(
  state: ScanState,
  read: McuReader,
  across: number,
  restarts: { interval: number; left: number },
): Fault | undefined {
  const { stream, slots } = state;
  const batch = Math.floor(BATCH_BLOCKS / slots.length);
  for (let mcu = 0; mcu < across; ) {
    if (restarts.left === 0) {
      const other = stream.restart();
      if (other !== undefined) return (other & 0xf8) === RST0 ? "corrupt" : "truncated";
      state.predictions.fill(0);
      state.emptyRun = 0;
      restarts.left = restarts.interval;
    }
    stream.refill();
    const next = Math.min(across, mcu + restarts.left, mcu + batch) | 0;
    if (!read(state, mcu, next)) return stream.exhausted ? "truncated" : "corrupt";
    if (stream.overrun) return "truncated";
    restarts.left = (restarts.left - (next - mcu)) | 0;
    mcu = next;
  }
  for (const slot of slots) slot.start += slot.rowStep;
  return undefined;
}
