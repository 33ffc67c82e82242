/** Reads one scan, row by row. */
import { BATCH_BLOCKS, Bitstream } from "./bitstream.ts";
import type { Grid } from "./coefficients.ts";
import { loadTable } from "./huffman.ts";
import { firstZerosFrom, isDamageLeft, zerosAreFlat } from "./leftovers.ts";
import { passAcRefinement, readAcFirst, readDcFirst, readDcRefinement } from "./progressive.ts";
import type { BlockSlot, McuReader, ScanState } from "./reader.ts";
import { type Frame, type JpegSegments, RST0, type Scan } from "./segments.ts";
import { sequentialReader } from "./sequential.ts";

/**
 * What is wrong with a file's pixel data. `unknown` means that this decoder cannot read the file,
 * and cannot tell whether it is damaged.
 */
export type Fault = "truncated" | "corrupt" | "unknown";

const MAX_MCU_BLOCKS = 10;
const LONGEST_CODE = 16;

export function mcuGrid(frame: Frame, only?: number): { across: number; down: number } {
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
  if (scan.first > 0) return scan.refines ? passAcRefinement : readAcFirst;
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

export function readScan(
  file: JpegSegments,
  frame: Frame,
  scan: Scan,
  grids: Grid[],
  nonzero?: Uint8Array,
): Fault | undefined {
  const slots = blockSlots(frame, scan, grids);
  const stream = new Bitstream(file.bytes, file.offset);
  const read = readerFor(frame, scan, stream, slots);
  if (!read) return "unknown";
  const isSequential = frame.coding === "sequential";
  const state: ScanState = {
    stream,
    slots,
    isSequential,
    canBeZeros: !isSequential || zerosAreFlat(slots),
    nonzero,
    firstZeros: firstZerosFrom(file.bytes, file.offset),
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
  if (!fault && isDamageLeft(state, across)) fault = "corrupt";
  file.offset = stream.offset;
  return fault;
}

/**
 * Reads one row of MCUs, the groups of blocks that a scan repeats. `restarts.left` counts the MCUs
 * until the next restart marker, and carries over from row to row.
 */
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
      if (isDamageLeft(state, across)) return "corrupt";
      const other = stream.restart();
      if (other !== undefined) return (other & 0xf8) === RST0 ? "corrupt" : "truncated";
      state.predictions.fill(0);
      state.emptyRun = 0;
      restarts.left = restarts.interval;
    }
    stream.refill();
    const next = Math.min(across, mcu + restarts.left, mcu + batch) | 0;
    if (!read(state, mcu, next)) return stream.bitsLeft < LONGEST_CODE ? "truncated" : "corrupt";
    if (stream.bitsLeft < 0) return "truncated";
    if (!state.canBeZeros && stream.hasPassedZeros()) return "corrupt";
    restarts.left = (restarts.left - (next - mcu)) | 0;
    mcu = next;
  }
  for (const slot of slots) slot.start += slot.rowStep;
  return undefined;
}
