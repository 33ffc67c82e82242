/** A picture's steps: decode → trim → colour and resize → watermark → encode → fit its bytes → tag. */
import { ThumbsError } from "../basics/errors.ts";
import { type Dimensions, outputSize } from "../plan/geometry.ts";
import type { Recipe } from "../plan/recipe.ts";
import type { Picture } from "./decoders/picture.ts";
import { encode, looksAtPixels } from "./encode.ts";
import { encodePlain } from "./encoders/plain.ts";
import { copyOfSource } from "./encoders/source-copy.ts";
import { type Frames, framesInput, type Resized, toFrames } from "./frames.ts";
import type { Job, Placeholder } from "./job.ts";
import { PLACEHOLDER_RECIPE, placeholderOf } from "./placeholder.ts";
import { type Resize, resized } from "./resize.ts";
import type { SourceFile } from "./source-file.ts";
import { addWatermark } from "./watermark.ts";

export interface Opened {
  job: Job;
  file: SourceFile;
  /** Its decoder's name. */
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

export async function makeOutputs(source: Opened, resizes: Resize[]): Promise<Outputs> {
  const { job, format, picture } = source;
  const outputs: Outputs = { encoded: new Map() };
  const whole = resizes.filter(({ trim }) => !trim);
  const decoded = whole.length > 0 ? await picture.decode(whole) : [];
  for (const [index, resize] of whole.entries())
    await addOutputs(outputs, source, resize, await resized(decoded[index], resize, picture));
  if (whole.length === resizes.length) return outputs;

  const trimmed = (await import("./trim/trim.ts")).trimmer(picture, format, job.maxPixels);
  for (const planned of resizes.filter(({ trim }) => trim)) {
    const { resize, picture } = await trimmed(planned);
    await addOutputs(outputs, source, resize, picture);
  }
  return outputs;
}

async function addOutputs(outputs: Outputs, source: Opened, resize: Resize, picture: Resized) {
  const { watermark, recipes } = resize;
  const size = outputSize(resize.layout);
  const frames = needsFrames(resize, picture, source.format) ? await toFrames(picture) : undefined;
  if (frames && watermark) await addWatermark(frames, watermark, source.job.scratch);

  for (const recipe of recipes) {
    if (recipe === PLACEHOLDER_RECIPE) {
      outputs.placeholder = await placeholderOf(frames ? framesInput(frames) : picture.image);
      continue;
    }
    const file = await (frames
      ? encode(frames, recipe, source.format)
      : encodePlain(picture.image, recipe, size));
    let inHand = frames;
    const getFrames = async (): Promise<Frames> => {
      inHand ??= await toFrames(picture);
      return inHand;
    };
    const data = await withinLimits(file, recipe, size, source, getFrames);
    outputs.encoded.set(recipe, { ...size, data });
  }
}

/** Where nothing needs its pixels, a picture goes from decoder to encoder in one call to sharp. */
function needsFrames({ watermark, animated, recipes }: Resize, { isP3 }: Resized, format: string) {
  const [recipe] = recipes;
  // A GIF would lose its palette, which is worth a second decode where it has to be made smaller.
  const mayEncodeAgain = recipe.maxOutput !== undefined && recipe.format !== "gif";
  const isShared = recipes.length > 1 || mayEncodeAgain;
  return isShared || isP3 || watermark !== undefined || looksAtPixels(recipe, animated, format);
}

const smaller = () => import("./encoders/smaller.ts");

/** Gives the file with its metadata, in no more bytes than its source or `maxOutput` allow. */
async function withinLimits(
  encoded: Buffer,
  recipe: Recipe,
  size: Dimensions,
  source: Opened,
  getFrames: () => Promise<Frames>,
): Promise<Buffer> {
  const tagged = await tag(encoded, recipe, source);
  const metadataBytes = tagged.length - encoded.length;
  const { maxOutput = Number.POSITIVE_INFINITY } = recipe;
  const cap = maxOutput - metadataBytes;
  let file = encoded;
  const oversized = async () => ({
    ...{ file: encoded, recipe, sourceFormat: source.format },
    frames: await getFrames(),
  });

  if (isLikeSource(source, recipe, size)) {
    const room = source.file.size - metadataBytes;
    const bytes = await source.file.whole();
    file = (await copyOfSource(bytes, encoded, room, recipe, getFrames)) ?? encoded;
    if (file.length > room && room <= cap)
      file = await (await smaller()).underSource(await oversized(), room);
  }
  if (file.length > cap) file = await (await smaller()).underCap(await oversized(), cap);

  const data = file === encoded ? tagged : await tag(file, recipe, source);
  if (data.length <= maxOutput) return data;
  const least = recipe.lossless ? "without loss" : "at the lowest decent quality";
  throw new ThumbsError(
    "OUTPUT_TOO_LARGE",
    `its ${size.width}×${size.height} ${recipe.format} takes ${data.length} bytes ${least}, over the --max-output of ${maxOutput}`,
  );
}

/** If so, the output may take no more bytes than its source. An edited picture may need more. */
const isLikeSource = ({ format, picture }: Opened, recipe: Recipe, size: Dimensions): boolean =>
  !recipe.isQualityAsked &&
  !(recipe.trim || recipe.margin || recipe.sharpen) &&
  recipe.format === format &&
  size.width === picture.width &&
  size.height === picture.height;

/** Most runs keep no metadata, and so never load the code for it. */
let metadata: Promise<typeof import("./metadata/keep.ts")> | undefined;

async function tag(data: Buffer, recipe: Recipe, { picture, job }: Opened): Promise<Buffer> {
  if (recipe.metadata === "none") return data;
  metadata ??= import("./metadata/keep.ts");
  return (await metadata).withMetadata(data, recipe, picture, job);
}
