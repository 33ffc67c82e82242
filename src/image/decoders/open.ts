import { ThumbsError } from "../../basics/errors.ts";
import { formatByName, INPUT_FORMATS, possibleFormatByName } from "../../plan/input-formats.ts";
import type { Task } from "../job.ts";
import type { SourceFile } from "../source-file.ts";
import type { Opener, Picture } from "./picture.ts";
import { isHtml } from "./signatures.ts";
import { type Decoder, decoderByContent } from "./table.ts";

/**
 * The `open` function of each decoder that has been loaded. Caching the functions saves each job a
 * call to the module loader.
 */
const openers = new Map<Decoder, Opener>();

/**
 * Chooses a source file's decoder and reads the file's header. If the file must be opened in a
 * child process and this is not one (`isolated` is false), it returns only the decoder.
 */
export async function openPicture(
  file: SourceFile,
  { job, isolated, memory }: Task,
): Promise<{ decoder: Decoder; picture?: Picture }> {
  const wantsPreview = job.recipes.some(({ decode }) => decode === "preview");
  const named = formatByName(file.path) ?? possibleFormatByName(file.path);
  // Load only the start of the file if the rest may not be needed. The decoder reads more on
  // demand, so a photo that a filter skips costs little.
  await file.load(wantsPreview || job.select || named?.readsParts ? "head" : "whole");
  const decoder = decoderByContent(file.bytes, file.path);
  if (!decoder) {
    const found = isHtml(file.bytes)
      ? "it is a page of HTML, such as a failed download leaves"
      : "its content is in no format that thumbs can read";
    throw new ThumbsError("NOT_AN_IMAGE", `not an image: ${found}`);
  }
  const { kind } = INPUT_FORMATS[decoder.name];
  if (kind === "video" && !job.video)
    throw new ThumbsError(
      "NOT_AN_IMAGE",
      "not an image: this is a video; turn on the --video option to make its poster",
    );
  if (kind === "document" && !job.pdf)
    throw new ThumbsError(
      "NOT_AN_IMAGE",
      "not an image: this is a PDF; turn on the --pdf option to draw its first page",
    );
  if (decoder.needsProcess && !isolated) return { decoder };
  const open = openers.get(decoder) ?? (await decoder.load()).open;
  openers.set(decoder, open);
  return { decoder, picture: await open(file, { format: decoder.name, job, isolated, memory }) };
}
