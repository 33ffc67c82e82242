/**
 * Lets a synchronous parser read a file that is not in memory, fetching only the parts that it
 * needs.
 */
import { ThumbsError } from "../../basics/errors.ts";
import type { RangeReader } from "./boxes.ts";
import type { ReadBytes } from "./tiff.ts";

/**
 * Reads are rounded up to whole blocks of this many bytes. A block takes no longer to read than a
 * few bytes, and often holds what the parser asks for next.
 */
const BLOCK = 16 << 10;
/** These limits stop a damaged header from causing endless reads. Real files need far less. */
const [MAX_READS, MAX_BYTES] = [128, 32 << 20];
const NOTHING = Buffer.alloc(0);

/**
 * Like `Promise.all`, but waits for every read to end before it rejects, so the file can be closed.
 */
export async function allReads<T>(reads: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(reads);
  return Promise.all(reads);
}

/**
 * Returns the result of `parse`, loading only the byte ranges that it reads. When `parse` asks for
 * a range that is not loaded yet, it gets an empty buffer, and must not throw because of that. The
 * missing ranges are then loaded and `parse` is run again, until no range is missing.
 */
export async function parseInParts<Parsed>(
  file: RangeReader & { bytes: Buffer },
  parse: (read: ReadBytes) => Parsed,
): Promise<Parsed> {
  const parts = [{ start: 0, end: file.bytes.length, bytes: file.bytes }];
  for (let total = 0; ; ) {
    const lacking: { start: number; end: number }[] = [];
    const parsed = parse((offset, length) => {
      const end = Math.min(offset + length, file.size);
      if (!(Number.isInteger(offset) && offset >= 0 && end > offset)) return NOTHING;
      const covers = (range: (typeof lacking)[0]) => range.start <= offset && end <= range.end;
      const part = parts.find(covers);
      if (part) return part.bytes.subarray(offset - part.start, end - part.start);
      if (lacking.length <= MAX_READS && !lacking.some(covers))
        lacking.push({ start: offset - (offset % BLOCK), end: Math.ceil(end / BLOCK) * BLOCK });
      return NOTHING;
    });
    if (lacking.length === 0) return parsed;

    for (const { start, end } of lacking) total += end - start;
    if (parts.length + lacking.length > MAX_READS || total > MAX_BYTES)
      throw new ThumbsError("CORRUPT", "its header is damaged: it points to too many places");
    const fetched = lacking.map(async ({ start, end }) => ({
      start,
      end,
      bytes: await file.read(start, end - start),
    }));
    parts.push(...(await allReads(fetched)));
  }
}
