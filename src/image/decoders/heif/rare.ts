/** Hands unusual HEIF files, which no phone or camera writes, to ImageMagick's libheif. */
import { endsWithinBox, findBoxInFile } from "../../containers/boxes.ts";
import { colourOf, damagedHeader, type Item } from "../../containers/heif-items.ts";
import { truncated } from "../damage.ts";
import { fallBack } from "../fallback.ts";
import type { Opener } from "../picture.ts";
import { codedItems, isHevc, readFrames, tilingOf } from "./tiles.ts";

/** Opens a HEIF file that lists no still pictures. It is either an image sequence or damaged. */
export const openSequence: Opener = async (file, options) => {
  if (await endsWithinBox(file)) throw truncated();
  if (!(await findBoxInFile(file, "moov"))) throw damagedHeader("it lists no picture");
  return fallBack(file, options, "a HEIF sequence with no still picture");
};

/** Opens a HEIF whose main item is an overlay, is derived from another item, or is not HEVC. */
export async function openRareKind(
  primary: Item,
  ...[file, options]: Parameters<Opener>
): ReturnType<Opener> {
  const parts = codedItems(primary);
  // Check the HEVC parts for damage first, because libheif fills in missing data with no error.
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
