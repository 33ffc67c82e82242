/** Lets a parser that cannot wait read a file that is not in memory. */
import { ThumbsError } from "../../basics/errors.ts";
import type { RangeReader } from "./boxes.ts";
import type { ReadBytes } from "./tiff.ts";

/** A directory's values usually lie near it, and one read costs the same up to about here. */
const BLOCK = 16 << 10;
/** Several times what any real file needs. */
const [MAX_READS, MAX_BYTES] = [128, 32 << 20];
const NOTHING = Buffer.alloc(0);

/** As `Promise.all`, but it fails only when every read has ended, so that the file can be closed. */
export async function allReads<T>(reads: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(reads);
  return Promise.all(reads);
}

/**
 * Runs `parse`, fetches the ranges that it asked for and lacked, and runs it again until it lacks
 * none. `parse` must take missing bytes as it takes the end of a file, without throwing.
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
