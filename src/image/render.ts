/** One job, from a source file to temporary files in the scratch folder. */
import { randomUUID } from "node:crypto";
import { closeSync, fstatSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchError, ThumbsError, timedOut, toFailure } from "../basics/errors.ts";
import { shortHash } from "../basics/hash.ts";
import type { Dimensions } from "../plan/geometry.ts";
import type { Recipe } from "../plan/recipe.ts";
import { diagnose } from "./decoders/damage.ts";
import { openPicture } from "./decoders/open.ts";
import type { Picture } from "./decoders/picture.ts";
import { decoderByContent, labelOf } from "./decoders/table.ts";
import { encode } from "./encode.ts";
import { framesInput, toFrames } from "./frames.ts";
import type { Attempt, Job, Placeholder, RenderedFile, Task } from "./job.ts";
import { admit } from "./limits.ts";
import { detailsOf } from "./metadata/details.ts";
import { encodeWithMetadata } from "./metadata/keep.ts";
import { PLACEHOLDER_RECIPE, placeholderOf } from "./placeholder.ts";
import { planResizes, type Resize, resized } from "./resize.ts";
import { SourceFile } from "./source-file.ts";
import { addWatermark } from "./watermark.ts";

interface Products {
  encoded: Map<Recipe, Dimensions & { data: Buffer }>;
  placeholder?: Placeholder;
}

export async function render(task: Task): Promise<Attempt> {
  const { job, isolated } = task;
  const start = performance.now();
  const file = new SourceFile(job.path);
  try {
    const { decoder, picture } = await openPicture(file, task);
    if (!picture) return { kind: "handed back", reason: "unsafe" };

    const resizes = planResizes(
      picture,
      job.placeholder ? [...job.recipes, PLACEHOLDER_RECIPE] : job.recipes,
    );
    const elsewhere = admit(task, picture, resizes);
    if (elsewhere) return elsewhere;

    const producing = produce(picture, resizes, job).catch((error) => {
      if (!picture.recover) throw error;
      return produce(picture.recover(), resizes, job);
    });
    const content = await file.contentDuring(producing);
    const { encoded, placeholder } = await producing;
    if (performance.now() - start > job.timeout * 1000)
      return { kind: "failed", error: timedOut(job.timeout) };

    const files = job.recipes
      .flatMap((recipe) => encoded.get(recipe) ?? [])
      .map((one) => save(job.scratch, one));
    const { width, height } = picture;
    return {
      kind: "rendered",
      content,
      decoder: labelOf(decoder),
      width,
      height,
      files,
      placeholder,
      details: await detailsOf(picture, job),
      advice: picture.advice,
      ms: performance.now() - start,
    };
  } catch (error) {
    if (error instanceof ThumbsError) return { kind: "failed", error: toFailure(error, "CORRUPT") };
    // libvips keeps one error text for the whole process, so here it may be another file's.
    if (!isolated) return { kind: "handed back", reason: "failed" };
    return {
      kind: "failed",
      error: toFailure(
        diagnose(
          error,
          decoderByContent(file.bytes, file.path)?.name ?? "",
          file.isInMemory ? file.bytes : undefined,
        ),
        "CORRUPT",
      ),
    };
  } finally {
    file.close();
  }
}

async function produce(picture: Picture, resizes: Resize[], job: Job): Promise<Products> {
  const products: Products = { encoded: new Map() };
  const inputs = await picture.decode(resizes);
  for (const [index, resize] of resizes.entries()) {
    const stream = await resized(inputs[index], resize, picture);
    const { watermark, recipes } = resize;
    const frames =
      watermark || recipes.length > 1 ? await toFrames(stream, resize, inputs[index]) : undefined;
    if (frames && watermark) await addWatermark(frames, watermark, job.scratch);
    const { width, height } = resize.layout;
    for (const recipe of resize.recipes) {
      const image = frames ? framesInput(frames) : stream;
      if (recipe === PLACEHOLDER_RECIPE) products.placeholder = await placeholderOf(image);
      else
        products.encoded.set(recipe, {
          width,
          height,
          data: await encodeWithMetadata(image, recipe, { picture, job }, (tagged) =>
            encode(tagged, recipe),
          ),
        });
    }
  }
  return products;
}

function save(
  scratch: string,
  { data, width, height }: Dimensions & { data: Buffer },
): RenderedFile {
  const temporary = randomUUID();
  try {
    const descriptor = openSync(join(scratch, temporary), "wx");
    try {
      writeFileSync(descriptor, data);
      const mtime = fstatSync(descriptor).mtimeMs;
      return { temporary, width, height, bytes: data.length, mtime, hash: shortHash(data) };
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    throw scratchError(error);
  }
}
