/** One picture to one file or to standard output. There is no journal, so it is always rendered. */
import { createReadStream, mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { systemCode, toFailure, writeError } from "../basics/errors.ts";
import { extensionOf, realPathOf } from "../basics/paths.ts";
import type { Stamp } from "../basics/stamp.ts";
import { decoderByContent } from "../image/decoders/table.ts";
import type { RenderedFile } from "../image/job.ts";
import { formatOfExtension, outputType } from "../plan/extensions.ts";
import type { Format } from "../plan/formats.ts";
import { INPUT_FORMATS } from "../plan/input-formats.ts";
import { recipeFor } from "../plan/recipe.ts";
import type { OutputOptions, Target } from "../plan/targets.ts";
import type { Source } from "../sources/source.ts";
import { Guard, type Measure, NO_HISTORY } from "../store/guard.ts";
import { LocalStorage } from "../store/local/storage.ts";
import { successful, unsuccessful, withoutPicture } from "./results.ts";
import type { Sink, Slot } from "./sink.ts";
import { modifiedAt } from "./times.ts";

export interface FileOptions {
  /** A path, or `-`. */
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
      const stamp = ending.stamp as Stamp;
      try {
        if (output !== "-") await place(file, source, stamp, scratch, options);
        else
          await pipeline(createReadStream(join(scratch, file.temporary)), process.stdout, {
            end: false,
          });
      } catch (error) {
        if (systemCode(error) !== "EPIPE")
          return [unsuccessful(source.id, toFailure(writeError(error, output), "WRITE_FAILED"))];
      }
      const input = { ...ending, bytes: stamp.bytes };
      const made = {
        source: source.id,
        path: output,
        input,
        output: file,
        details: ending.details,
      };
      return [successful([made], targets, ending, ending.placeholder)];
    },
  };
  return { slots: [slot], total: 1, nameOf: () => source.id };
}

/** What `-f auto` means for a picture that may have no name. */
async function formatByContent(path: string): Promise<Format> {
  const head = await buffer(createReadStream(path, { end: 1 << 16 }));
  const name = decoderByContent(head, path)?.name;
  return outputType(name ? INPUT_FORMATS[name].extensions[0] : "", "auto").format;
}

async function place(
  { temporary, bytes, hash, width, height }: RenderedFile,
  source: Source,
  stamp: Stamp,
  scratch: string,
  { output, force, keepTimes, measure }: FileOptions,
): Promise<void> {
  const to = realPathOf(output);
  const [storage, key, path] = [
    new LocalStorage(dirname(to)),
    basename(to),
    join(scratch, temporary),
  ];
  const guard = new Guard(storage, scratch, measure);
  guard.protect(source);
  const found = await guard.inspect(key, NO_HISTORY, { path, bytes, hash });
  if ((await guard.mayReplace(key, { found, force }, width * height)) === "allow") {
    mkdirSync(storage.root, { recursive: true });
    await storage.put(key, path);
  }
  const time = keepTimes ? modifiedAt(source, stamp) : undefined;
  if (time !== undefined) storage.setTime(key, time);
}
