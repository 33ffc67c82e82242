import { badOption, type Settings } from "../options/settings.ts";
import { fileSources } from "./local/file.ts";
import { resolveInput } from "./local/input.ts";
import type { Batch } from "./source.ts";

/** Each gives one pass's sources when called. Only a watch has more than one. */
export type Batches = Iterable<() => Batch> | AsyncIterable<() => Batch>;

export async function chooseSources(
  settings: Settings,
  outputRoot: string,
  signal: AbortSignal,
): Promise<{ root: string; batches: Batches }> {
  const { crawl, fromList, watch } = settings;
  if (settings.input === undefined && !crawl && !fromList) {
    throw badOption("input: expected a folder, a file or a glob, got nothing");
  }
  const input = resolveInput(settings.input ?? ".");
  const { root, file, glob } = input;

  if (crawl) {
    const batch = await (await import("./web/crawl.ts")).crawlBatch(crawl, settings, signal);
    return { root, batches: [() => batch] };
  }
  if (fromList) {
    if (file || glob)
      throw badOption(
        `input: expected the folder that the list's paths start from, got ${settings.input}`,
      );
    const batch = await (await import("./list/batch.ts")).listBatch(
      fromList,
      root,
      settings,
      signal,
    );
    return { root, batches: [() => batch] };
  }
  if (file && !watch) return { root, batches: [() => ({ sources: [fileSources(root)(file)] })] };

  const { listDirectory, walkRules } = await import("./local/directory.ts");
  const rules = walkRules(input, outputRoot, settings);
  const list = (): Batch =>
    file ? { sources: [fileSources(root)(file)] } : listDirectory(input, rules);
  if (!watch) return { root, batches: [list] };
  return {
    root,
    batches: (await import("./local/watch.ts")).watchBatches(input, rules, list, signal),
  };
}
