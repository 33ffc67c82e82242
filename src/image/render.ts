/** One job, from a source file to temporary files in the scratch folder. */
import { randomUUID } from "node:crypto";
import { closeSync, fstatSync, openSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { scratchError, ThumbsError, timedOut, toFailure } from "../model/errors.ts";
import { shortHash } from "../model/hash.ts";
import type {
  Attempt,
  Dimensions,
  Placeholder,
  Recipe,
  RenderedFile,
  Task,
} from "../model/types.ts";
import { diagnose } from "./damage.ts";
import { encode } from "./encode.ts";
import { admit } from "./limits.ts";
import { openPicture } from "./open.ts";
import type { Picture } from "./picture.ts";
import { rawInput, toPixels } from "./pixels.ts";
import { PLACEHOLDER_RECIPE, placeholderOf } from "./placeholder.ts";
import { applyResize, planResizes, type Resize } from "./resize.ts";
import { SourceFile } from "./source-file.ts";

interface Products {
  encoded: Map<Recipe, Dimensions & { data: Buffer }>;
  placeholder?: Placeholder;
}

export async function render(task: Task): Promise<Attempt> {
  const { job, roots, isolated } = task;
  const start = performance.now();
  const file = new SourceFile(resolve(roots[job.root], job.path));
  try {
    await file.load();
    const picture = await openPicture(file, isolated);
    if (!picture) return { kind: "isolate", memory: 0 };

    const resizes = planResizes(
      picture,
      job.placeholder ? [...job.recipes, PLACEHOLDER_RECIPE] : job.recipes,
    );
    const elsewhere = admit(task, picture, resizes);
    if (elsewhere) return elsewhere;

    const producing = produce(picture, resizes).catch((error) => {
      if (!picture.recover) throw error;
      return produce(picture.recover(), resizes);
    });
    const source = await file.stampDuring(producing);
    const { encoded, placeholder } = await producing;
    if (performance.now() - start > job.timeout * 1000)
      return { kind: "failed", error: timedOut(job.timeout) };

    const scratch = join(roots.output, job.scratch);
    const files = job.recipes
      .flatMap((recipe) => encoded.get(recipe) ?? [])
      .map((one) => save(scratch, one));
    const { width, height } = picture;
    return {
      kind: "rendered",
      source,
      width,
      height,
      files,
      placeholder,
      ms: performance.now() - start,
    };
  } catch (error) {
    if (error instanceof ThumbsError) return { kind: "failed", error: toFailure(error, "CORRUPT") };
    // libvips keeps one error text for the whole process, so here it may be another file's.
    if (!isolated) return { kind: "isolate", memory: 0 };
    return {
      kind: "failed",
      error: toFailure(diagnose(error, file.isWhole ? file.bytes : undefined), "CORRUPT"),
    };
  } finally {
    file.close();
  }
}

async function produce(picture: Picture, resizes: Resize[]): Promise<Products> {
  const products: Products = { encoded: new Map() };
  const inputs = await picture.decode(resizes);
  for (const [index, resize] of resizes.entries()) {
    const resized = applyResize(inputs[index], resize, picture);
    const shared = resize.recipes.length > 1 ? await toPixels(resized) : undefined;
    const { width, height } = resize.layout;
    for (const recipe of resize.recipes) {
      const image = shared ? rawInput(shared) : resized;
      if (recipe === PLACEHOLDER_RECIPE) products.placeholder = await placeholderOf(image);
      else
        products.encoded.set(recipe, { width, height, data: await encode(image, recipe, picture) });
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
