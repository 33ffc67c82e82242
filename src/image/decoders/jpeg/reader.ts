import type { Bitstream } from "./bitstream.ts";

/** One block of a scan's MCU. */
export interface BlockSlot {
  component: number;
  dcTable: number;
  acTable: number;
  /** How many coefficients to store, in zigzag order. */
  keep: number;
  /** Where this block of the row's first MCU is stored, and the distance to the next MCU's. */
  start: number;
  step: number;
  rowStep: number;
}

export interface ScanState {
  stream: Bitstream;
  slots: BlockSlot[];
  isSequential: boolean;
  /** Whether sound data can hold a long run of zeros. */
  canBeZeros: boolean;
  /** Where in the file the first short run of zeros is, from the scan's start on. */
  firstZeros(): number;
  /** 64 bits for each block: the coefficients sent so far. Only a check of every scan keeps them. */
  nonzero?: Uint8Array;
  /** The last DC value of each component. */
  predictions: Int32Array;
  /** Blocks still to pass in a run of empty bands. */
  emptyRun: number;
  first: number;
  last: number;
  lowBit: number;
}

/** Reads the MCUs of the current row from `first` up to `end`. False on a bad code. */
export type McuReader = (state: ScanState, first: number, end: number) => boolean;
