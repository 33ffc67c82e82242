/** Makes a RAW file's picture from the JPEG previews that the camera has embedded in it. */
import { layOut, upright } from "../../../plan/geometry.ts";
import type { Recipe } from "../../../plan/recipe.ts";
import type { Decoded, Picture, Request } from "../picture.ts";
import { choiceAmong } from "./choose.ts";
import type { Contents } from "./contents.ts";
import type { Preview } from "./previews.ts";

const SECONDS_PER_PIXEL = 15e-9;
/**
 * The bytes of memory needed to decode one pixel of a progressive JPEG. This is the worst case, and
 * few previews are progressive.
 */
const BYTES_PER_PIXEL = 6;

type OpenPreview = Awaited<ReturnType<Preview["open"]>>;

/**
 * Returns a picture that is decoded from the previews. Returns undefined if even one output lacks a
 * large enough preview, and all outputs are then developed from the sensor data. Previews and
 * sensor data are never mixed for one photo, because the results look different.
 */
export function fromPreviews(
  previews: Preview[],
  contents: Contents & { orientation: number },
  recipes: Recipe[],
): Picture | undefined {
  const choice = choiceAmong(previews, contents.size, contents.orientation);
  if (!choice) return undefined;
  const orientation = choice.areUpright ? 1 : contents.orientation;
  const size = upright(choice.size, orientation);
  const needed = recipes.map(
    (recipe) =>
      recipe.decode !== "full" && choice.previewFor({ ...recipe, layout: layOut(size, recipe) }),
  );
  if (!needed.every((preview) => typeof preview === "object")) return undefined;

  // A request may also be for the photo's blurred placeholder image. The placeholder is not in
  // `recipes`, so the check above did not cover it, and `choice` may find no preview for it. Any
  // preview is good enough for a placeholder, so fall back to another preview.
  const previewFor = (request: Request): Preview =>
    choice.previewFor(request) ?? needed[0] ?? previews[0];
  const pixelsIn = (requests: Request[]): number =>
    [...new Set(requests.map(previewFor))].reduce((sum, one) => sum + one.width * one.height, 0);

  const picture = (opened: Map<Preview, OpenPreview>): Picture => ({
    ...size,
    frames: 1,
    hasAlpha: false,
    isGrey: needed.some(({ isGrey }) => isGrey),
    exif: contents.exif,
    xmp: contents.xmp,
    iptc: contents.iptc,
    cost: (requests) => ({
      memory: pixelsIn(requests) * BYTES_PER_PIXEL,
      seconds: pixelsIn(requests) * SECONDS_PER_PIXEL,
    }),
    async decode(requests) {
      const decoded = new Map<Request, Decoded>();
      for (const preview of new Set(requests.map(previewFor))) {
        const jpeg =
          opened.get(preview) ?? (await preview.open({ orientation, colour: contents.colour }));
        opened.set(preview, jpeg);
        const served = requests.filter((request) => previewFor(request) === preview);
        const scale = preview.width / choice.size.width;
        const results = await jpeg.decode(
          served.map((request) => ({
            ...request,
            layout: { ...request.layout, shrink: request.layout.shrink * scale },
          })),
        );
        for (const [index, request] of served.entries()) decoded.set(request, results[index]);
      }
      return requests.map((request) => decoded.get(request) as Decoded);
    },
    recover: () =>
      picture(new Map([...opened].map(([preview, jpeg]) => [preview, jpeg.recover?.() ?? jpeg]))),
  });
  return picture(new Map());
}
