/// <reference types="node" preserve="true" />
import { entryPath } from "./executors/entries.ts";
import type { Config } from "./options/schema.ts";
import { badOption, toSettings } from "./options/settings.ts";
import type { FileResult, RunEvent, Summary } from "./report/results.ts";
import type { Hooks } from "./run/hooks.ts";
import { run } from "./run/run.ts";

export { type ErrorCode, type Failure, ThumbsError } from "./basics/errors.ts";
export type { Placeholder } from "./image/job.ts";
export type { ThumbnailOptions } from "./library/options.ts";
export type { ThumbnailSource } from "./library/source.ts";
export { type Thumbnail, type ThumbnailOutput, thumbnail } from "./library/thumbnail.ts";
export type { Config, PresetOptions } from "./options/schema.ts";
export type { Format } from "./plan/formats.ts";
export {
  type Manifest,
  type ManifestImage,
  type ManifestOutput,
  type PictureOptions,
  pictureHtml,
} from "./report/picture.ts";
export type { FileResult, Output, RunEvent, Status, Summary } from "./report/results.ts";

/** The options of `thumbs()` and `thumbsStream()`. */
export interface Options extends Config, Hooks {
  /** Where to write: a folder, s3://bucket/prefix, or the name of one picture. It is required. */
  output: string;
}

/** What `thumbs()` resolves to. */
export interface Report {
  /** The totals of the run. */
  summary: Summary;
  /** One result for each source, in the order that they finished. */
  results: FileResult[];
}

/**
 * Yields each source's result as it ends, and then the summary: the objects that `--json` prints.
 * Leaving the loop early stops the run, as aborting `signal` does.
 *
 * @example
 * for await (const event of thumbsStream({ input: "imgs", output: "thumb_imgs" })) {
 *   if (event.type === "file") console.log(event.source, event.status);
 * }
 */
export async function* thumbsStream(options: Options): AsyncGenerator<RunEvent> {
  // This call throws, with advice, if thumbs has been bundled into another program and cannot find
  // its worker's file. It comes first so that the error appears before any other package is loaded.
  entryPath("render");
  const { signal, onStart, onProgress, onNotice, onPassOver, ...config } = options;
  yield* run(toSettings(config), { signal, onStart, onProgress, onNotice, onPassOver });
}

/**
 * Makes the thumbnails. A source that fails is reported in the results. The promise rejects, with a
 * {@link ThumbsError}, only if the run cannot start.
 *
 * @example
 * const { summary, results } = await thumbs({ input: "imgs", output: "thumb_imgs", size: 400 });
 */
export async function thumbs(options: Options): Promise<Report> {
  if (options.watch)
    throw badOption(
      "watch cannot be used with thumbs(), which would never resolve; use thumbsStream()",
    );
  const results: FileResult[] = [];
  let summary: Summary | undefined;
  for await (const event of thumbsStream(options)) {
    if (event.type === "file") results.push(event);
    else summary = event;
  }
  return { summary: summary as Summary, results };
}

/** Returns its argument. Wrapping a config file in it lets an editor check and explain the options. */
export const defineConfig = (config: Config): Config => config;
