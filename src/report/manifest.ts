import { BLANK_SEAL } from "../basics/paths.ts";
import { type Manifest, type ManifestImage, srcsetsOf } from "./picture.ts";
import type { FileResult, ImageRecord } from "./results.ts";
import { urlsUnder } from "./urls.ts";

const VERSION: Manifest["version"] = 1;

/** Builds a source's entry in the manifest. `urlOf` turns an output's path into its URL. */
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

/**
 * Yields the text of `manifest.json` in parts, so that a large one is never held whole. Each source
 * gets one line, so that a change to one picture is one line of a diff.
 */
export function* manifestText(sorted: FileResult[], baseUrl?: string): Generator<string> {
  const urlOf = urlsUnder(baseUrl);
  yield `{"version":${VERSION},"generator":"${BLANK_SEAL}","images":{`;
  let comma = "";
  for (const result of sorted) {
    if (!result.outputs) continue;
    const image = manifestImage(result, urlOf);
    yield `${comma}\n${JSON.stringify(result.source)}:${JSON.stringify(image)}`;
    comma = ",";
  }
  yield "\n}}\n";
}
