/** The scans of a progressive file that a reduced picture needs (T.81, annex G). */
import * as bitstream from "./bitstream.ts";
import * as huffman from "./huffman.ts";
import type { McuReader } from "./reader.ts";

const { peek, peekWide } = bitstream;
const { symbolAt, extraValue } = huffman;

export const readDcFirst: McuReader = (state, first, end) => {
  const { stream, slots, coefficients, predictions, lowBit } = state;
  let { position } = stream;
  let valid = true;
  for (let mcu = first; mcu < end && valid; mcu++) {
    for (let index = 0; index < slots.length; index++) {
      const { component, dcTable, start, step } = slots[index];
      const window = peekWide(position);
      const entry = symbolAt(dcTable, window);
      if (entry === 0) valid = false;
      const dc = (predictions[component] + extraValue(entry, window)) | 0;
      predictions[component] = dc;
      coefficients[start + mcu * step] = dc << lowBit;
      position += entry & 31;
    }
  }
  stream.position = position;
  return valid;
};

export const readDcRefinement: McuReader = (state, first, end) => {
  const { stream, slots, coefficients, lowBit } = state;
  let { position } = stream;
  for (let mcu = first; mcu < end; mcu++) {
    for (let index = 0; index < slots.length; index++) {
      const { start, step } = slots[index];
      coefficients[start + mcu * step] |= (peek(position++) >>> 31) << lowBit;
    }
  }
  stream.position = position;
  return true;
};

export const readAcFirst: McuReader = (state, first, end) => {
  const { stream, coefficients, last, lowBit } = state;
  const { acTable, keep, start, step } = state.slots[0];
  let { position } = stream;
  let valid = true;
  let mcu = first + state.emptyRun;
  for (; mcu < end && valid; mcu++) {
    const at = start + mcu * step;
    for (let k = state.first; k <= last; k++) {
      const window = peekWide(position);
      const entry = symbolAt(acTable, window);
      const run = entry >> 9;
      position += entry & 31;
      if ((entry & 0x1e0) === 0 && run !== 15) {
        mcu += (1 << run) - 1 + (((window << entry) >>> 16) >> (16 - run));
        position += run;
        valid = entry !== 0;
        break;
      }
      k += run;
      if (k > last) valid = false;
      coefficients[(at + k) & ((k - keep) >> 31)] = extraValue(entry, window) << lowBit;
    }
  }
  state.emptyRun = Math.max(0, mcu - end);
  stream.position = position;
  return valid;
};
