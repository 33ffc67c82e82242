import { FORMATS, type Format } from "./formats.ts";
import { formatByExtension } from "./input-formats.ts";

/**
 * Returns the output format that an extension stands for, or undefined if thumbs cannot write it.
 */
export function formatOfExtension(extension: string): Format | undefined {
  const name = formatByExtension(extension)?.name;
  return FORMATS.find((format) => format === name);
}

/**
 * Returns the format and the extension of the output, given the source's extension and the format
 * that the user asked for.
 */
export function outputType(
  extension: string,
  wanted: Format | "auto",
): { format: Format; extension: string } {
  const own = formatOfExtension(extension);
  // The output of an animated PNG is a still picture, so the extension .apng becomes .png.
  if (wanted === "auto" && own)
    return { format: own, extension: extension.replace(/^a(?=png$)/i, "") };
  const fallback = formatByExtension(extension)?.isOftenGraphic ? "png" : "jpeg";
  const format = wanted === "auto" ? fallback : wanted;
  return { format, extension: format === "jpeg" ? "jpg" : format };
}
