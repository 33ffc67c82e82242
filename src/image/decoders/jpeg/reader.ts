import type { Bitstream } from "./bitstream.ts";

/**
 * Describes one block position in an MCU, the group of blocks that a scan repeats across the
 * picture.
 */
export interface BlockSlot {
  component: number;
  dcTable: number;
  acTable: number;
  /** How many coefficients to store, in zigzag order. */
  keep: number;
  /**
   * The index in the coefficient array at which this block is stored, for the first MCU of the
   * current row. Adding `step` gives the same block of the next MCU. Adding `rowStep` gives the
   * same block in the next row of MCUs.
   */
  start: number;
  step: number;
  rowStep: number;
}

export interface ScanState {
  stream: Bitstream;
  slots: BlockSlot[];
  isSequential: boolean;
  /** Whether undamaged data can contain a long run of zero bytes. */
  canBeZeros: boolean;
  /** Returns the file offset of the first run of zeros after the scan's start. */
  firstZeros(): number;
  /**
   * One bit for each coefficient, which is set once the coefficient is nonzero. The array exists
   * only when every scan of a progressive file is being checked for damage.
   */
  nonzero?: Uint8Array;
  /** The last DC value of each component. */
  predictions: Int32Array;
  /**
   * In a progressive scan, one end-of-band symbol can stand for many blocks with no new
   * coefficients. This is the number of those blocks that are still to come.
   */
  emptyRun: number;
  first: number;
  last: number;
  lowBit: number;
}

/** Reads the current row's MCUs from `first` up to `end`. Returns false at an invalid code. */
export type McuReader = (state: ScanState, first: number, end: number) => boolean;
