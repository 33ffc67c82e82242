/** The steps that a picture goes through: decode → colour and resize → watermark → encode → tag. */
import type { Dimensions } from "../plan/geometry.ts";
import type { Recipe } from "../plan/recipe.ts";
import type { Picture } from "./decoders/picture.ts";
import { encode, looksAtPixels } from "./encode.ts";
import { encodePlain } from "./encoders/plain.ts";
import { underSource } from "./encoders/under-source.ts";
import { type Frames, framesInput, toFrames } from "./frames.ts";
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
  const { job, file, picture } = source;
  const outputs: Outputs = { encoded: new Map() };
  const decoded = await picture.decode(resizes);
  for (const [index, resize] of resizes.entries()) {
    const { layout, watermark, recipes } = resize;
    const stream = await resized(decoded[index], resize, picture);
    const readFrames = (): Promise<Frames> => toFrames(stream, resize, decoded[index]);
    const frames = needsFrames(resize) ? await readFrames() : undefined;
    if (frames && watermark) await addWatermark(frames, watermark, job.scratch);

    for (const recipe of recipes) {
      if (recipe === PLACEHOLDER_RECIPE) {
        outputs.placeholder = await placeholderOf(frames ? framesInput(frames) : stream);
        continue;
      }
      const bare = await (frames
        ? encode(frames, recipe, source.format)
        : encodePlain(stream, recipe, layout));
      let data = await tag(bare, recipe, source);
      if (isCapped(source, recipe, layout)) {
        const room = file.size - (data.length - bare.length);
        const getFrames = async (): Promise<Frames> => frames ?? readFrames();
        const smaller = await underSource(bare, await file.whole(), room, recipe, getFrames);
        data = await tag(smaller, recipe, source);
      }
      outputs.encoded.set(recipe, { width: layout.width, height: layout.height, data });
    }
  }
  return outputs;
}

/** Where nothing needs its pixels, a picture goes from decoder to encoder in one call to sharp. */
const needsFrames = ({ watermark, animated, recipes }: Resize): boolean =>
  watermark !== undefined || recipes.length > 1 || looksAtPixels(recipes[0], animated);

/** Whether the output may take no more bytes than its source. */
const isCapped = ({ format, picture }: Opened, recipe: Recipe, size: Dimensions): boolean =>
  !recipe.isQualityAsked &&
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
