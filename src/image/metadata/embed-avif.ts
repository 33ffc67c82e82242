/** Adds EXIF and XMP to an AVIF as items that describe its picture (ISO/IEC 23008-12, annex A). */
import { boxesIn, findBox } from "../containers/boxes.ts";
import { bytesOf, uintBE } from "../containers/bytes.ts";
import { type Item, type Items, readItems } from "../containers/heif-items.ts";
import type { Blocks } from "./blocks.ts";

const BOX_HEADER_BYTES = 8;
const VERSION_0 = "\0\0\0\0";

function box(type: string, ...parts: (Buffer | string | undefined)[]): Buffer {
  const body = bytesOf(...parts);
  return bytesOf(uintBE(BOX_HEADER_BYTES + body.length, 4), type, body);
}

/**
 * Writes the `iloc` box, which says where each item's data lies. It uses version 1, with 4-byte
 * offsets and lengths. `shift` is how far the data has moved in the file.
 */
function locations(items: Pick<Item, "id" | "extents" | "inline">[], shift: number): Buffer {
  const rows = items.flatMap(({ id, extents, inline }) => [
    ...[id, inline ? 1 : 0, 0, extents.length].map((value) => uintBE(value, 2)),
    ...extents.flatMap(({ offset, length }) => [
      uintBE(offset + (inline ? 0 : shift), 4),
      uintBE(length, 4),
    ]),
  ]);
  return box("iloc", "\x01\0\0\0\x44\0", uintBE(items.length, 2), ...rows);
}

/**
 * Adds the metadata to an AVIF that sharp wrote. Such a file has few items, so its boxes are
 * assumed to use 16-bit item numbers.
 */
export async function embedInAvif(avif: Buffer, { exif, xmp }: Blocks): Promise<Buffer> {
  const read = async (offset: number, length: number) => avif.subarray(offset, offset + length);
  const { primary, all } = (await readItems({ size: avif.length, read })) as Items;
  const [, meta] = boxesIn(avif);
  const boxes = meta.body.subarray(VERSION_0.length);

  // `kind` holds the item's type and an empty name, for the item list. The data of an EXIF item
  // starts with the offset of its TIFF header, which is 0 here.
  const contents = [
    exif && { kind: "Exif\0", data: bytesOf(uintBE(0, 4), exif) },
    xmp && { kind: "mime\0application/rdf+xml\0", data: xmp },
  ].filter((content) => content !== undefined);
  const firstId = Math.max(...all.map(({ id }) => id)) + 1;
  let end = avif.length + BOX_HEADER_BYTES;
  const added = contents.map(({ kind, data: { length } }, index) => {
    end += length;
    return { id: firstId + index, kind, extents: [{ offset: end - length, length }] };
  });

  const list = box(
    "iinf",
    VERSION_0,
    uintBE(all.length + added.length, 2),
    findBox(boxes, "iinf")?.subarray(VERSION_0.length + 2),
    // An item info entry of version 2, flagged as hidden, with no protection scheme.
    ...added.map(({ id, kind }) => box("infe", "\x02\0\0\x01", uintBE(id, 2), "\0\0", kind)),
  );
  const references = box(
    "iref",
    findBox(boxes, "iref") ?? VERSION_0,
    ...added.map(({ id }) => box("cdsc", uintBE(id, 2), uintBE(1, 2), uintBE(primary.id, 2))),
  );
  const others = [...boxesIn(boxes)]
    .filter(({ type }) => !["iloc", "iinf", "iref"].includes(type))
    .map(({ type, body }) => box(type, body));
  const metaWith = (shift: number): Buffer =>
    box("meta", VERSION_0, ...others, locations([...all, ...added], shift), list, references);

  const start = meta.start - BOX_HEADER_BYTES;
  return bytesOf(
    avif.subarray(0, start),
    metaWith(metaWith(0).length - (meta.end - start)),
    avif.subarray(meta.end),
    box("mdat", ...contents.map(({ data }) => data)),
  );
}
