/** Carries what `--metadata` asks for into an output. */
import { createRequire } from "node:module";
import type { Recipe } from "../../plan/recipe.ts";
import type { Picture } from "../decoders/picture.ts";
import type { Job } from "../job.ts";
import type { Sharp } from "../sharp.ts";

export function encodeWithMetadata(
  image: Sharp,
  { metadata }: Recipe,
  { picture }: { picture: Picture; job: Job },
  encode: (image: Sharp) => Promise<Buffer>,
): Promise<Buffer> {
  if (metadata === "all") image.withMetadata({ orientation: 1 });
  const credit = metadata === "copyright" && creditOf(picture);
  if (credit) image.withExif({ IFD0: credit });
  return encode(image);
}

/** The author and copyright notice, from EXIF or else from XMP. */
function creditOf({ exif, xmp }: Picture): Record<string, string> | undefined {
  const require = createRequire(import.meta.url);
  let tags: { Artist?: unknown; Copyright?: unknown } | undefined;
  try {
    tags = exif && require("exif-reader")(exif).Image;
  } catch {
    // A damaged EXIF block has no notice to keep, and is no reason to lose the thumbnail.
  }
  const fromXmp = (name: string): string | undefined => {
    if (!xmp) return undefined;
    const { DomUtils, parseDocument }: typeof import("htmlparser2") = require("htmlparser2");
    const document = parseDocument(xmp.toString(), { xmlMode: true });
    const [first] = DomUtils.getElementsByTagName(
      "rdf:li",
      DomUtils.getElementsByTagName(name, document),
    );
    return first && DomUtils.textContent(first);
  };
  const text = (value: unknown): string =>
    String(value ?? "")
      .replaceAll("\0", " ")
      .trim();
  const credit = Object.entries({
    Artist: text(tags?.Artist) || text(fromXmp("dc:creator")),
    Copyright: text(tags?.Copyright) || text(fromXmp("dc:rights")),
  }).filter(([, value]) => value !== "");
  return credit.length > 0 ? Object.fromEntries(credit) : undefined;
}
