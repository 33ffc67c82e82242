/** HEIF files that no phone or camera writes. The libheif within ImageMagick reads many of them. */
import { endsWithinBox, findBoxInFile } from "../../containers/boxes.ts";
import { colourOf, damagedHeader, type Item } from "../../containers/heif-items.ts";
import { truncated } from "../damage.ts";
import { fallBack } from "../fallback.ts";
import type { Opener } from "../picture.ts";
import { codedItems, isHevc, readFrames, tilingOf } from "./tiles.ts";

/** For a file that lists no items. */
export const openSequence: Opener = async (file, options) => {
  if (await endsWithinBox(file)) throw truncated();
  if (!(await findBoxInFile(file, "moov"))) throw damagedHeader("it lists no picture");
  return fallBack(file, options, "a HEIF sequence with no still picture");
};

/** An overlay, a picture derived from another, or one that is not in HEVC. */
export async function openRareKind(
  primary: Item,
  ...[file, options]: Parameters<Opener>
): ReturnType<Opener> {
  const parts = codedItems(primary);
  // libheif would paint over what is missing.
  for (const part of new Set(parts.filter(isHevc)))
    await readFrames(await tilingOf(part, file), file);
  const types = new Set([primary, ...parts].map(({ type }) => type.replace(/\W/g, "?")));
  const picture = await fallBack(file, options, `HEIF items of type ${[...types].join(" and ")}`);
  return (
    picture && {
      ...picture,
      decode: async (requests) =>
        (await picture.decode(requests)).map((one) => ({
          ...one,
          colour: one.colour ?? colourOf(primary),
        })),
    }
  );
}
