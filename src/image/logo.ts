/**
 * Scales a watermark's logo to the sizes that outputs need. Each worker caches the sizes that it
 * has made.
 */
import { join } from "node:path";
import { ThumbsError } from "../basics/errors.ts";
import { shortHash } from "../basics/hash.ts";
import type { Dimensions } from "../plan/geometry.ts";
import { logoName, PLAIN_RECIPE } from "../plan/recipe.ts";
import { openPicture } from "./decoders/open.ts";
import { type Pixels, rawInput, toPixels } from "./pixels.ts";
import { planResizes, resized } from "./resize.ts";
import { SourceFile } from "./source-file.ts";

const MAX_CACHED_BYTES = 32 << 20;
/**
 * A logo is first drawn as a master copy, whose long side is a power of two in this range. Each
 * output's logo is resized from the nearest master.
 */
const MIN_MASTER_SIDE = 256;
const MAX_MASTER_SIDE = 8192;

const cache = new Map<string, Pixels<Buffer>>();
let cachedBytes = 0;

/**
 * Returns the cached pixels for `key`, or makes and caches them. Failures are not cached: a queue
 * worker serves many runs, and a logo that was missing in one run may be there in the next.
 */
async function cached(key: string, make: () => Promise<Pixels<Buffer>>): Promise<Pixels<Buffer>> {
  const known = cache.get(key);
  if (known) return known;
  const pixels = await make();
  if (cachedBytes > MAX_CACHED_BYTES) {
    cache.clear();
    cachedBytes = 0;
  }
  cache.set(key, pixels);
  cachedBytes += pixels.data.length;
  return pixels;
}

/**
 * Returns the logo with this hash as RGBA, scaled to fit the box. Its file is read from the
 * `scratch` folder.
 */
export function scaledLogo(
  scratch: string,
  hash: string,
  box: Dimensions,
): Promise<Pixels<Buffer>> {
  const master = (side: number): Promise<Pixels<Buffer>> =>
    cached(`${hash} ${side}`, () =>
      drawLogo(join(scratch, logoName(hash)), hash, side).catch((error) => {
        throw new ThumbsError("UNREADABLE", `cannot use the watermark: ${error.message}`);
      }),
    );
  return cached(`${hash} ${box.width}x${box.height}`, async () => {
    const shape = await master(MIN_MASTER_SIDE);
    const scale = Math.min(box.width / shape.width, box.height / shape.height);
    const longest = scale * Math.max(shape.width, shape.height);
    const side = Math.max(MIN_MASTER_SIDE, 2 ** Math.ceil(Math.log2(1.5 * longest)));
    return toPixels(
      rawInput(await master(Math.min(side, MAX_MASTER_SIDE))).resize({ ...box, fit: "inside" }),
    );
  });
}

/** Decodes a logo like any other source, so that it comes out upright and in sRGB. */
async function drawLogo(path: string, hash: string, side: number): Promise<Pixels<Buffer>> {
  const recipes = [{ ...PLAIN_RECIPE, width: side, height: side }];
  const unlimited = Number.POSITIVE_INFINITY;
  const job = { path, scratch: "", recipes, placeholder: false };
  const file = new SourceFile(path);
  try {
    // No limits apply here, because the logo was already drawn once, within the limits, before the
    // run began. For the same reason, `isolated` is set so that even an SVG is drawn here and not
    // in a child process.
    const { picture } = await openPicture(file, {
      job: { ...job, maxPixels: unlimited, timeout: unlimited },
      memory: unlimited,
      isolated: true,
    });
    if (!picture || shortHash(await file.whole()) !== hash)
      throw new Error("its copy in the scratch folder has changed; run again");
    const [resize] = planResizes(picture, recipes);
    const [decoded] = await picture.decode([resize]);
    const logo = await toPixels((await resized(decoded, resize, picture)).image.ensureAlpha());
    if (logo.data.some((value, at) => at % 4 === 3 && value > 0)) return logo;
    throw new Error("it is wholly transparent; choose a logo that can be seen");
  } finally {
    file.close();
  }
}
