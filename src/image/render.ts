/**
 * Runs one job in a worker: reads the source, makes its outputs, and saves them as temporary files
 * or returns their bytes.
 */
import { randomUUID } from "node:crypto";
import { closeSync, fstatSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchError, ThumbsError, toFailure } from "../basics/errors.ts";
import { shortHash } from "../basics/hash.ts";
import { decoderLabel, INPUT_FORMATS } from "../plan/input-formats.ts";
import type { Recipe } from "../plan/recipe.ts";
import { whyLeftOut } from "../plan/select.ts";
import { diagnose } from "./decoders/damage.ts";
import { openPicture } from "./decoders/open.ts";
import { decoderByContent } from "./decoders/table.ts";
import type { Attempt, RenderedBuffer, RenderedFile, Task } from "./job.ts";
import { admit, OverBudget } from "./limits.ts";
import { detailsOf } from "./metadata/details.ts";
import { bytesOrigin } from "./origin.ts";
import { type Encoded, makeOutputs, type Opened } from "./outputs.ts";
import { meanColour, PLACEHOLDER_RECIPE } from "./placeholder.ts";
import { planResizes } from "./resize.ts";
import { installFault } from "./sharp.ts";
import { SourceFile } from "./source-file.ts";

export async function render(task: Task): Promise<Attempt> {
  if (installFault) return { kind: "failed", error: installFault };
  const { path, bytes, object } = task.job;
  const remote = object && (await (await import("./object-origin.ts")).objectOrigin(path, object));
  const file = new SourceFile(path, bytes ? bytesOrigin(bytes) : remote);
  try {
    if (task.copyPath && (await needsRealFile(file, task))) await file.copyTo(task.copyPath);
    const { select, ...job } = task.job;
    const ending = select && (await unlessSelected(file, task));
    return ending ?? (await renderFile(file, { ...task, job }));
  } catch (error) {
    return failure(error, file, task);
  } finally {
    file.close();
  }
}

/**
 * Whether the source must be copied to a local file. ffmpeg needs one to seek in, and sharp needs
 * one to stream a picture that does not fit in memory.
 */
async function needsRealFile(file: SourceFile, { job }: Task): Promise<boolean> {
  await file.load("head");
  const format = decoderByContent(file.bytes, file.path)?.name;
  if (!format) return false;
  const { kind, readsParts } = INPUT_FORMATS[format];
  return kind === "video" ? Boolean(job.video) : !file.fitsInMemory && !(job.object && readsParts);
}

/**
 * Applies the job's filters on rating and date. Returns undefined if the source passes. Otherwise
 * returns the job's result: a `NOT_SELECTED` failure, or a request to try again in a child process.
 */
async function unlessSelected(file: SourceFile, task: Task): Promise<Attempt | undefined> {
  // Pass no recipes, so that the decoder reads only the header, and not, for example, a RAW file's
  // sensor data.
  const { picture } = await openPicture(file, { ...task, job: { ...task.job, recipes: [] } });
  if (!picture) return { kind: "handed back", reason: "unsafe" };
  const details = detailsOf(picture, task.job);
  const error = whyLeftOut(details, task.job.select);
  return error && { kind: "failed", error, details };
}

/** Reads the header, checks the limits, and then makes the outputs while the source is hashed. */
async function renderFile(file: SourceFile, task: Task): Promise<Attempt> {
  const start = performance.now();
  const { job } = task;
  const { decoder, picture } = await openPicture(file, task);
  if (!picture) return { kind: "handed back", reason: "unsafe" };
  const details = detailsOf(picture, job);

  const drawn = job.recipes.filter(({ copiesSvg }) => !copiesSvg);
  const resizes = planResizes(picture, job.placeholder ? [...drawn, PLACEHOLDER_RECIPE] : drawn);
  const elsewhere = admit(task, picture, resizes);
  if (elsewhere) return elsewhere;

  const source = { job, file, format: decoder.name, picture };
  const making = makeOutputs(source, resizes).catch((error) => {
    if (!picture.recover) throw error;
    return makeOutputs({ ...source, picture: picture.recover() }, resizes);
  });
  // Do not hash the source if the job has no recipes. Such a job needs only the header, and hashing
  // would read the rest of the file.
  const isHashed = !picture.isUnhashed && job.recipes.length > 0;
  const content = isHashed ? await file.contentDuring(making) : { hash: "" };
  const { encoded, placeholder } = await making;
  for (const recipe of job.recipes.filter(({ copiesSvg }) => copiesSvg))
    encoded.set(recipe, await copyOfSvg(source, recipe));
  const outputs = job.recipes.map((recipe) => encoded.get(recipe) as Encoded);
  // Skip the mean colour if an output is a copied SVG (`--svg keep`). That SVG has not been
  // sanitised, so it must not be given to sharp.
  const colour = job.colour && drawn.length === outputs.length && (await meanColour(outputs));
  const [smallest] = outputs.toSorted((a, b) => a.width - b.width);
  const toFile = (output: Encoded): RenderedFile => ({
    ...save(job.scratch, output),
    ...(colour && output === smallest && { colour }),
  });

  return {
    kind: "rendered",
    content,
    decoder: decoderLabel(decoder.name),
    width: picture.width,
    height: picture.height,
    placeholder,
    details,
    advice: picture.advice,
    files: job.returnsBytes ? [] : outputs.map(toFile),
    buffers: job.returnsBytes ? outputs.map(detach) : undefined,
    ms: performance.now() - start,
    readMs: file.readMs,
  };
}

async function copyOfSvg(
  { file, format, picture }: Opened,
  { maxOutput }: Recipe,
): Promise<Encoded> {
  if (format !== "svg") {
    const message = `it is named as an SVG but holds a ${format.toUpperCase()}, so --svg keep cannot copy it; correct its extension`;
    throw new ThumbsError("BAD_NAME", message);
  }
  if (maxOutput && file.size > maxOutput) {
    const message = `the SVG takes ${file.size} bytes, over the --max-output of ${maxOutput}; use --svg draw for it`;
    throw new ThumbsError("OUTPUT_TOO_LARGE", message);
  }
  return { data: await file.whole(), width: picture.width, height: picture.height };
}

/** Copies an output's bytes, since its buffer may be part of memory that the next job reuses. */
const detach = ({ data, width, height }: Encoded): RenderedBuffer => ({
  data: new Uint8Array(data),
  width,
  height,
});

function save(scratch: string, { data, width, height }: Encoded): RenderedFile {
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

function failure(error: unknown, file: SourceFile, { isolated }: Task): Attempt {
  if (error instanceof OverBudget)
    return { kind: "handed back", reason: "large", memory: error.memory };
  if (error instanceof ThumbsError) return { kind: "failed", error: toFailure(error, "CORRUPT") };
  // libvips keeps one error message for the whole process, so on a worker thread this error's
  // message may be about another file. Try the job again in a child process to get the true reason.
  if (!isolated) return { kind: "handed back", reason: "failed" };
  const format = decoderByContent(file.bytes, file.path)?.name ?? "";
  return { kind: "failed", error: toFailure(diagnose(error, format), "CORRUPT") };
}
