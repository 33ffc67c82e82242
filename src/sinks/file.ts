/**
 * Writes the output of a run that makes one picture, to one file or to standard output. Such a run
 * keeps no record of earlier runs, so the picture is always rendered.
 */
import { createReadStream } from "node:fs";
import { basename, dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { systemCode, toFailure, writeError } from "../basics/errors.ts";
import { extensionOf, realPathOf } from "../basics/paths.ts";
import { decoderByContent } from "../image/decoders/table.ts";
import { formatOfExtension, outputType } from "../plan/extensions.ts";
import type { Format } from "../plan/formats.ts";
import { INPUT_FORMATS } from "../plan/input-formats.ts";
import { recipeFor } from "../plan/recipe.ts";
import type { OutputOptions, Target } from "../plan/targets.ts";
import type { Source } from "../sources/source.ts";
import type { Measure } from "../store/guard.ts";
import { GuardedFolder } from "../store/guarded-folder.ts";
import { provenanceOf, successful, unsuccessful, withoutPicture } from "./results.ts";
import type { RenderedEnding, Sink, Slot } from "./sink.ts";
import { modifiedAt } from "./times.ts";

export interface FileOptions {
  /** The output file's path, or `-` for standard output. */
  output: string;
  presets: OutputOptions[];
  placeholder: boolean;
  force: boolean;
  keepTimes: boolean;
  measure: Measure;
}

export function fileSink(source: Source, scratch: string, options: FileOptions): Sink {
  const { output, placeholder, presets } = options;
  const targets: Target[] = [];
  const slot: Slot = {
    source,
    row: 0,
    recall: async () => undefined,
    async stale({ path }) {
      const [preset] = presets;
      const asked = formatOfExtension(extensionOf(output)) ?? preset.format[0];
      const format = asked === "auto" ? await formatByContent(path) : asked;
      targets[0] = { pattern: output, recipe: recipeFor(preset, preset.size[0], format), key: "" };
      return { recipes: [targets[0].recipe], placeholder };
    },
    async accept(ending) {
      if (ending.kind !== "rendered") return [withoutPicture(source.id, ending, targets)];
      const [file] = ending.files;
      const path = join(scratch, file.temporary);
      try {
        if (output === "-") await pipeline(createReadStream(path), process.stdout, { end: false });
        else await place(path, source, ending, { ...options, scratch });
      } catch (error) {
        // A closed pipe is not a failure, since a reader such as `head` may close it once it has
        // what it wants.
        if (systemCode(error) !== "EPIPE")
          return [unsuccessful(source.id, toFailure(writeError(error, output), "WRITE_FAILED"))];
      }
      const files = [{ path: output, output: file }];
      return [successful(provenanceOf(source.id, ending), files, targets, ending)];
    },
  };
  return { slots: [slot], total: 1, nameOf: () => source.id };
}

/**
 * Chooses the format for `-f auto` from the source's first bytes, since a piped picture has no
 * extension.
 */
async function formatByContent(path: string): Promise<Format> {
  const head = await buffer(createReadStream(path, { end: 1 << 16 }));
  const name = decoderByContent(head, path)?.name;
  return outputType(name ? INPUT_FORMATS[name].extensions[0] : "", "auto").format;
}

async function place(
  path: string,
  source: Source,
  { stamp, details, width, height }: RenderedEnding,
  options: FileOptions & { scratch: string },
): Promise<void> {
  const to = realPathOf(options.output);
  const folder = new GuardedFolder(dirname(to), options);
  folder.guard.protect(source);
  // Guard against `thumbs *.jpg` in a folder of two photos, where the shell makes the second photo
  // the output argument. If the output has the same folder and extension as the source, pass the
  // source's dimensions to the overwrite check. That check then replaces an existing picture only
  // if it could be a thumbnail of the source.
  const mayBeInput =
    source.location &&
    dirname(realPathOf(source.location)) === dirname(to) &&
    extensionOf(to) === extensionOf(source.id);
  const sourceSize = mayBeInput ? { width, height } : undefined;
  await folder.copy(basename(to), path, { taken: details?.taken, sourceSize }).catch((error) => {
    if (mayBeInput && ["OUTPUT_EXISTS", "UNSAFE_OUTPUT"].includes(error.code))
      error.message += ". If both files are meant as inputs, add an output folder after them";
    throw error;
  });
  const time = options.keepTimes ? modifiedAt(source, stamp) : undefined;
  if (time !== undefined) folder.storage.setTime(basename(to), time);
}
