import { BLANK_SEAL } from "../basics/paths.ts";
import { type Manifest, type ManifestImage, srcsetsOf } from "./picture.ts";
import type { FileResult, ImageRecord } from "./results.ts";

const VERSION: Manifest["version"] = 1;

/** Also encodes what would end a URL in a `srcset`, or in CSS's `url()`. */
export const encodePath = (path: string): string =>
  encodeURIComponent(path)
    .replaceAll("%2F", "/")
    .replace(/['()]/g, (one) => `%${one.charCodeAt(0).toString(16)}`);

export function manifestImage(record: ImageRecord, urlOf: (path: string) => string): ManifestImage {
  const { width, height, placeholder } = record;
  const outputs = record.outputs.map((output) => ({ ...output, url: urlOf(output.path) }));
  const byPreset = [...new Set(outputs.map(({ preset }) => preset))].map(
    (name) =>
      [name, { srcset: srcsetsOf(outputs.filter(({ preset }) => preset === name)) }] as const,
  );
  const [[firstPreset, { srcset }]] = byPreset;
  return {
    width,
    height,
    outputs,
    srcset,
    presets: firstPreset && Object.fromEntries(byPreset),
    placeholder,
  };
}

/** One line a source, so that a change to one image is one line of a diff. */
export function manifestText(sorted: FileResult[], baseUrl = ""): string {
  const base = baseUrl.replace(/\s/g, encodeURIComponent).replace(/([^/])$/, "$1/");
  const lines = sorted.flatMap((result) => {
    if (!result.outputs) return [];
    const image = manifestImage(result, (path) => base + encodePath(path));
    return `\n${JSON.stringify(result.source)}:${JSON.stringify(image)}`;
  });
  return `{"version":${VERSION},"generator":"${BLANK_SEAL}","images":{${lines.join(",")}\n}}\n`;
}
