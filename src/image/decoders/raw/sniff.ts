import { firstTags, TAG } from "../../containers/tiff.ts";
import { brandsOf, startsWith } from "../signatures.ts";

const hasOwnSignature = startsWith(
  "FUJIFILMCCD-RAW",
  "IIRO",
  "IIRS",
  "MMOR",
  "IIU\0",
  "FOVb",
  "\0MRM",
  "II\x1a\0\0\0HEAPCCDR",
);

/** Most RAW files are TIFFs whose first picture is a preview, which libvips would take for the photo. */
export function isRaw(head: Buffer, _extension: string): boolean {
  if (hasOwnSignature(head) || brandsOf(head).startsWith("crx ")) return true;
  const tags = firstTags(head);
  const startsWithPreview = tags.get(TAG.subfileType) === 1 && tags.has(TAG.subIfds);
  return (
    head.toString("latin1", 8, 11) === "CR\x02" || tags.has(TAG.dngVersion) || startsWithPreview
  );
}
