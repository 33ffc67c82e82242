/** Reads the kinds of scan that a progressive JPEG has (T.81, annex G). */
import * as bitstream from "./bitstream.ts";
import * as coefficients from "./coefficients.ts";
import * as huffman from "./huffman.ts";
import type { McuReader } from "./reader.ts";

const { peek } = bitstream;
const { coefficientAt, setCoefficient } = coefficients;
const { symbolAt, bitsOf, extraBitsOf, runOf, valueIn } = huffman;

export const readDcFirst: McuReader = (state, first, end) => {
  const { stream, slots, predictions, lowBit } = state;
  let { position } = stream;
  let valid = true;
  for (let mcu = first; mcu < end && valid; mcu++) {
    for (let index = 0; index < slots.length; index++) {
      const { component, dcTable, start, step } = slots[index];
      const symbol = symbolAt(dcTable, position);
      if (bitsOf(symbol) === 0) valid = false;
      const dc = (predictions[component] + valueIn(symbol)) | 0;
      predictions[component] = dc;
      setCoefficient(start + mcu * step, dc << lowBit);
      position += bitsOf(symbol);
    }
  }
  stream.position = position;
  return valid;
};

export const readDcRefinement: McuReader = (state, first, end) => {
  const { stream, slots, lowBit } = state;
  let { position } = stream;
  for (let mcu = first; mcu < end; mcu++) {
    for (let index = 0; index < slots.length; index++) {
      const { start, step } = slots[index];
      const at = start + mcu * step;
      setCoefficient(at, coefficientAt(at) | ((peek(position++) >>> 31) << lowBit));
    }
  }
  stream.position = position;
  return true;
};

/**
 * Returns the number of blocks that one end-of-band symbol ends. The number is stored after the
 * symbol, in `bits` bits that start at `position`.
 */
const emptyRunAt = (position: number, bits: number): number =>
  (1 << bits) + ((peek(position) >>> 16) >> (16 - bits));

export const readAcFirst: McuReader = (state, first, end) => {
  const { stream, last, lowBit, nonzero } = state;
  const { acTable, keep, start, step } = state.slots[0];
  let { position } = stream;
  let valid = true;
  let mcu = first + state.emptyRun;
  for (; mcu < end && valid; mcu++) {
    const at = start + mcu * step;
    for (let k = state.first; k <= last; k++) {
      const symbol = symbolAt(acTable, position);
      const run = runOf(symbol);
      position += bitsOf(symbol);
      if (extraBitsOf(symbol) === 0 && run !== 15) {
        mcu += emptyRunAt(position, run) - 1;
        position += run;
        valid = bitsOf(symbol) !== 0;
        break;
      }
      k += run;
      if (k > last) valid = false;
      setCoefficient((at + k) & ((k - keep) >> 31), valueIn(symbol) << lowBit);
      if (nonzero && extraBitsOf(symbol) > 0) nonzero[8 * at + (k >> 3)] |= 1 << (k & 7);
    }
  }
  state.emptyRun = Math.max(0, mcu - end);
  stream.position = position;
  return valid;
};

/**
 * Skips an AC refinement scan without storing any coefficient. The scan has one bit for each
 * coefficient that is already nonzero, so it can be parsed only with `nonzero`, which records those
 * coefficients.
 */
export const passAcRefinement: McuReader = (state, first, end) => {
  const { stream, last, nonzero } = state;
  const { acTable, start, step } = state.slots[0];
  if (!nonzero) return false;
  for (let mcu = first; mcu < end; mcu++) {
    const at = 8 * (start + mcu * step);
    for (let k = state.first; k <= last; k++) {
      let zeros = 64;
      let isNew = false;
      if (state.emptyRun === 0) {
        const symbol = symbolAt(acTable, stream.position);
        if (bitsOf(symbol) === 0 || extraBitsOf(symbol) > 1) return false;
        stream.position += bitsOf(symbol);
        isNew = extraBitsOf(symbol) === 1;
        if (isNew || runOf(symbol) === 15) zeros = runOf(symbol);
        else {
          state.emptyRun = emptyRunAt(stream.position, runOf(symbol));
          stream.position += runOf(symbol);
        }
      }
      for (; k <= last; k++) {
        if ((nonzero[at + (k >> 3)] >> (k & 7)) & 1) stream.position++;
        else if (zeros-- === 0) break;
      }
      if (isNew && k > last) return false;
      if (isNew) nonzero[at + (k >> 3)] |= 1 << (k & 7);
    }
    if (state.emptyRun > 0) state.emptyRun--;
  }
  return true;
};
