/** GIF's variant of LZW compression (GIF89a, appendix F). */

const MAX_CODES = 4096;
const MAX_BLOCK_BYTES = 255;
/**
 * The encoder's dictionary. The entry at `code * 256 + index` is the code for the string of `code`
 * extended by the palette index `index`, or 0 if that string has no code yet.
 */
const longer = new Uint16Array(MAX_CODES * 256);

/**
 * Compresses a frame's palette indices into GIF image data. The data consists of a byte that holds
 * `indexBits`, then the codes in blocks of up to 255 bytes, and then an empty block.
 */
export function lzwBlocks(indices: Uint8Array, indexBits: number): Buffer {
  const [clear, end] = [1 << indexBits, (1 << indexBits) + 1];
  const bytes = Buffer.allocUnsafe(2 * indices.length + 8);
  const keys: number[] = [];
  let [length, pending, pendingBits] = [0, 0, 0];
  const write = (code: number): void => {
    pending |= code << pendingBits;
    // Each code is written with as many bits as the highest code defined so far needs.
    for (pendingBits += 32 - Math.clz32(end + keys.length); pendingBits >= 8; pendingBits -= 8) {
      bytes[length++] = pending;
      pending >>= 8;
    }
  };
  const forget = (): void => {
    for (const key of keys.splice(0)) longer[key] = 0;
  };

  write(clear);
  let code = indices[0];
  for (let at = 1; at < indices.length; at++) {
    const key = code * 256 + indices[at];
    if (longer[key]) {
      code = longer[key];
      continue;
    }
    write(code);
    code = indices[at];
    if (end + keys.length < MAX_CODES - 2) longer[key] = end + keys.push(key);
    else {
      write(clear);
      forget();
    }
  }
  write(code);
  // A decoder defines one more code after reading the last string, so it may expect the end code to
  // be one bit wider. Add a dummy key to match that width.
  keys.push(0);
  write(end);
  forget();
  if (pendingBits > 0) bytes[length++] = pending;

  const blocks = [Buffer.of(indexBits)];
  for (let at = 0; at < length; at += MAX_BLOCK_BYTES) {
    const block = bytes.subarray(at, Math.min(length, at + MAX_BLOCK_BYTES));
    blocks.push(Buffer.of(block.length), block);
  }
  return Buffer.concat([...blocks, Buffer.of(0)]);
}

/** Decodes a frame's image data into `indices`. Returns false if it is damaged or too short. */
export function readLzw(data: Buffer, indices: Uint8Array): boolean {
  const blocks: Buffer[] = [];
  for (let at = 1; data[at] > 0; at += data[at] + 1)
    blocks.push(data.subarray(at + 1, at + 1 + data[at]));
  const isSound = data[0] >= 2 && data[0] <= 8;
  return isSound && decodeCodes(Buffer.concat(blocks), data[0], indices) >= indices.length;
}

/**
 * The decoder's dictionary. Each code stands for a string that is already in the output, so only
 * that string's start and length are stored.
 */
const starts = new Int32Array(MAX_CODES);
const lengths = new Int32Array(MAX_CODES);

/** Decodes LZW codes into `indices`, and returns the number of indices written. */
function decodeCodes(bytes: Buffer, indexBits: number, indices: Uint8Array): number {
  const clear = 1 << indexBits;
  // `newest` is the most recently defined code. It stands for the last decoded string followed by
  // the first index of the next string.
  let newest = clear + 1;
  let done = 0;
  for (let bit = 0; done < indices.length; ) {
    const width = Math.min(12, 32 - Math.clz32(newest));
    if (bit + width > 8 * bytes.length) break;
    const at = bit >> 3;
    const word = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16);
    const code = (word >> (bit & 7)) & ((1 << width) - 1);
    bit += width;
    if (code === clear) {
      newest = clear + 1;
      continue;
    }
    if (code === clear + 1 || code > newest) break;
    const length = code < clear ? 1 : Math.min(lengths[code], indices.length - done);
    if (code < clear) indices[done] = code;
    else
      for (let step = 0; step < length; step++) indices[done + step] = indices[starts[code] + step];
    if (++newest < MAX_CODES) {
      starts[newest] = done;
      lengths[newest] = length + 1;
    }
    done += length;
  }
  return done;
}
