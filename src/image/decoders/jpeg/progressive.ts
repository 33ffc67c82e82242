/** The scans of a progressive file that a reduced picture needs (T.81, annex G). */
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

export const readAcFirst: McuReader = (state, first, end) => {
  const { stream, last, lowBit } = state;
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
        mcu += (1 << run) - 1 + ((peek(position) >>> 16) >> (16 - run));
        position += run;
        valid = bitsOf(symbol) !== 0;
        break;
      }
      k += run;
      if (k > last) valid = false;
      setCoefficient((at + k) & ((k - keep) >> 31), valueIn(symbol) << lowBit);
    }
  }
  state.emptyRun = Math.max(0, mcu - end);
  stream.position = position;
  return valid;
};
