/**
 * Makes a job's outputs. Each goes through these steps: decode, trim, convert colours and resize,
 * add the watermark, encode, reduce to its byte limit, and add metadata.
 */
import { remembered } from "../basics/collections.ts";
import { ThumbsError } from "../basics/errors.ts";
import { type Dimensions, outputSize } from "../plan/geometry.ts";
import { editsPixels, type Recipe } from "../plan/recipe.ts";
import type { Picture } from "./decoders/picture.ts";
import { encode, goesByChanges, looksAtPixels, type SourceKind } from "./encode.ts";
import { encodeAnimation, encodePlain, isLossyWebp } from "./encoders/plain.ts";
import type { Oversized } from "./encoders/smaller.ts";
import { copyOfSource } from "./encoders/source-copy.ts";
import { type Frames, framesInput, type Resized, toFrames } from "./frames.ts";
import type { Job, Placeholder } from "./job.ts";
import { PLACEHOLDER_RECIPE, placeholderOf } from "./placeholder.ts";
import { type Resize, resized } from "./resize.ts";
import type { SourceFile } from "./source-file.ts";
import type { Trimmer } from "./trim/trim.ts";
import { addWatermark } from "./watermark.ts";

export interface Opened {
  job: Job;
  file: SourceFile;
  /** The name of the source's format, such as `png`. */
  format: string;
  picture: Picture;
}

export interface Encoded extends Dimensions {
  data: Buffer;
}

export interface Outputs {
  encoded: Map<Recipe, Encoded>;
  placeholder?: Placeholder;
}

/** A resized picture, ready to be encoded any number of times. */
type Encoder = Pick<Oversized, "encode" | "getFrames">;

const LARGE_SOURCE_PIXELS = 1e6;
const LARGE_WEBP_PIXELS = 2e5;
let lastLargeJob: Promise<unknown> = Promise.resolve();

/**
 * Makes all the outputs of one job. A worker normally runs several jobs at once, so that it has
 * something to do while sharp works. But a job that reads a large PNG or GIF, or writes a large
 * WebP, keeps a core busy by itself. Such large jobs run one after another, so that only one of
 * them is in memory.
 */
export function makeOutputs(source: Opened, resizes: Resize[]): Promise<Outputs> {
  const { width, height, frames } = source.picture;
  const readsMuch =
    ["png", "gif"].includes(source.format) && width * height * frames >= LARGE_SOURCE_PIXELS;
  const writesMuch = ({ layout, recipes }: Resize): boolean =>
    layout.width * layout.height >= LARGE_WEBP_PIXELS &&
    recipes.some(({ format }) => format === "webp");
  if (!readsMuch && !resizes.some(writesMuch)) return makeAll(source, resizes);
  const outputs = lastLargeJob.then(() => makeAll(source, resizes));
  lastLargeJob = Promise.allSettled([outputs]).then(() => {});
  return outputs;
}

async function makeAll(source: Opened, planned: Resize[]): Promise<Outputs> {
  const { job, format, picture } = source;
  const outputs: Outputs = { encoded: new Map() };
  const { resizes, twins } = withoutTwins(planned);
  const whole = resizes.filter((resize) => !resize.trim && !goesByChanges(picture, resize));
  const decoded = whole.length > 0 ? await picture.decode(whole) : [];
  const changing = resizes.filter((resize) => goesByChanges(picture, resize));
  const firstFiles = await byChanges(picture, changing);
  let trimmer: Trimmer | undefined;
  for (const resize of resizes) {
    if (changing.includes(resize)) {
      await addOutputs(outputs, source, resize, changesEncoder(picture, resize, firstFiles));
    } else if (resize.trim) {
      trimmer ??= (await import("./trim/trim.ts")).trimmer(picture, format, job.maxPixels);
      const { resize: trimmed, picture: image } = await trimmer(resize);
      await addOutputs(outputs, source, trimmed, await encoderOf(source, trimmed, image));
    } else {
      const image = await resized(decoded[whole.indexOf(resize)], resize, picture);
      await addOutputs(outputs, source, resize, await encoderOf(source, resize, image));
    }
  }
  for (const [twin, first] of twins)
    outputs.encoded.set(twin, outputs.encoded.get(first) as Encoded);
  return outputs;
}

/**
 * Removes each recipe that would produce the same output as an earlier one, as happens when a
 * source is smaller than two requested sizes. `twins` maps each removed recipe to the recipe that
 * is encoded in its place.
 */
function withoutTwins(planned: Resize[]): { resizes: Resize[]; twins: Map<Recipe, Recipe> } {
  const firsts = new Map<string, Recipe>();
  const twins = new Map<Recipe, Recipe>();
  const resizes = planned.map(({ recipes, ...resize }) => ({
    ...resize,
    recipes: recipes.filter((recipe) => {
      // A trimmed output is never treated as a duplicate, because its size is not known until it
      // has been trimmed. Nor is the placeholder.
      if (recipe.trim || recipe === PLACEHOLDER_RECIPE) return true;
      const key = JSON.stringify([resize, { ...recipe, width: 0, height: 0, scale: 0 }]);
      const first = remembered(firsts, key, () => recipe);
      if (first !== recipe) twins.set(recipe, first);
      return first === recipe;
    }),
  }));
  return { resizes: resizes.filter(({ recipes }) => recipes.length > 0), twins };
}

/** Encodes an animation for all the recipes of these resizes in one pass over its frames. */
async function byChanges({ painted }: Picture, resizes: Resize[]): Promise<Map<Recipe, Buffer>> {
  const wanted = resizes.flatMap(({ layout, recipes }) =>
    recipes.map((recipe) => ({ size: layout, recipe })),
  );
  if (!painted || wanted.length === 0) return new Map();
  const files = await (await import("./encoders/changes.ts")).encodeChanges(painted, wanted);
  return new Map(wanted.map(({ recipe }, index) => [recipe, files[index]]));
}

const changesEncoder = (picture: Picture, resize: Resize, made: Map<Recipe, Buffer>): Encoder => ({
  encode: async (recipe) =>
    made.get(recipe) ??
    ((await byChanges(picture, [{ ...resize, recipes: [recipe] }])).get(recipe) as Buffer),
  getFrames: async () =>
    toFrames(await resized((await picture.decode([resize]))[0], resize, picture)),
});

async function addOutputs(outputs: Outputs, source: Opened, resize: Resize, encoder: Encoder) {
  const size = outputSize(resize.layout);
  for (const recipe of resize.recipes) {
    if (recipe === PLACEHOLDER_RECIPE) {
      outputs.placeholder = await placeholderOf(framesInput(await encoder.getFrames()));
      continue;
    }
    const file = await encoder.encode(recipe);
    const data = await withinLimits({ ...encoder, file, recipe }, size, source);
    outputs.encoded.set(recipe, { ...size, data });
  }
}

/**
 * Returns an `Encoder` for a resized picture, after adding its watermark, if any. The pixels are
 * loaded into memory only if a step needs them. Otherwise sharp decodes and encodes in one call.
 */
async function encoderOf(source: Opened, resize: Resize, picture: Resized): Promise<Encoder> {
  const { watermark, animated, recipes, layout } = resize;
  let frames: Frames | undefined;
  const getFrames = async (): Promise<Frames> => {
    frames ??= await toFrames(picture);
    return frames;
  };
  // A still picture that is encoded more than once is kept in memory. An animation could take
  // gigabytes, so it is decoded again each time.
  const isShared = !animated && (recipes.length > 1 || recipes[0].maxOutput !== undefined);
  if (isShared || picture.isP3 || looksAtPixels(recipes[0], animated, source.format))
    await getFrames();
  if (watermark) await addWatermark(await getFrames(), watermark, source.job.scratch);
  const kind = await kindOf(source);
  return {
    getFrames,
    encode(recipe) {
      if (frames) return encode(frames, recipe, kind);
      if (animated) return encodeAnimation(picture.image, recipe);
      return encodePlain(picture.image, recipe, outputSize(layout));
    },
  };
}

const LOSSY_SOURCES = ["jpeg", "avif", "heic", "raw", "video"];

async function kindOf({ format, file }: Opened): Promise<SourceKind> {
  const isLossy =
    format === "webp" ? isLossyWebp(await file.whole()) : LOSSY_SOURCES.includes(format);
  return { format, isLossy };
}

/** The offset of the colour type in a PNG file, and the colour type that means a palette. */
const [PNG_TYPE_AT, PNG_PALETTE] = [25, 3];

const hasPalette = ({ format, file }: Opened): boolean =>
  format === "gif" || (format === "png" && file.bytes[PNG_TYPE_AT] === PNG_PALETTE);

const smaller = () => import("./encoders/smaller.ts");

/**
 * Adds the metadata to an encoded output, and returns the result. The output is made smaller if it
 * exceeds `maxOutput`, or if it exceeds its source's size and `isHeldToSource` applies. Throws if
 * it cannot meet `maxOutput`.
 */
async function withinLimits(output: Oversized, size: Dimensions, source: Opened): Promise<Buffer> {
  const { file: encoded, recipe, getFrames } = output;
  const tagged = await tag(encoded, recipe, source);
  const metadataBytes = tagged.length - encoded.length;
  const { maxOutput = Number.POSITIVE_INFINITY } = recipe;
  const cap = maxOutput - metadataBytes;
  let file = encoded;

  if (isHeldToSource(source, recipe, size)) {
    const { format, picture } = source;
    const room = source.file.size - metadataBytes;
    const isUnscaled = size.width === picture.width && size.height === picture.height;
    const isSame = isUnscaled && recipe.format === format;
    if (isSame)
      file = (await copyOfSource(await source.file.whole(), file, room, recipe, getFrames)) ?? file;
    if (file.length > room && room <= cap) {
      const { underSameSource, underSource } = await smaller();
      file = await (isSame
        ? underSameSource(output, room)
        : underSource(output, room, { hasPalette: hasPalette(source), isUnscaled }));
    }
  }
  if (file.length > cap) file = await (await smaller()).underCap(output, cap);

  const data = file === encoded ? tagged : await tag(file, recipe, source);
  if (data.length <= maxOutput) return data;
  const least = recipe.lossless ? "without loss" : "at the lowest decent quality";
  throw new ThumbsError(
    "OUTPUT_TOO_LARGE",
    `its ${size.width}×${size.height} ${recipe.format} takes ${data.length} bytes ${least}, over the --max-output of ${maxOutput}; raise the limit or ask for a smaller size`,
  );
}

/**
 * Whether the output should take no more bytes than its source. This limit does not apply to an
 * edited or enlarged picture, or to a conversion to another format, since those may need more
 * bytes. A conversion to WebP is the exception and keeps the limit, because people choose WebP to
 * save bytes.
 */
const isHeldToSource = ({ format, picture }: Opened, recipe: Recipe, size: Dimensions): boolean =>
  !recipe.isQualityAsked &&
  // A watermark adds little, so it does not count as an edit here.
  !editsPixels({ ...recipe, watermark: undefined }) &&
  (recipe.format === format || (recipe.format === "webp" && !picture.isVector)) &&
  size.width <= picture.width &&
  size.height <= picture.height;

/** The metadata code is loaded on first use, because most runs keep no metadata. */
let metadata: Promise<typeof import("./metadata/keep.ts")> | undefined;

async function tag(data: Buffer, recipe: Recipe, { picture, job }: Opened): Promise<Buffer> {
  if (recipe.metadata === "none") return data;
  metadata ??= import("./metadata/keep.ts");
  return (await metadata).withMetadata(data, recipe, picture, job);
}
