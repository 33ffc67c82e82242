/**
 * Renders the pictures that a Vite project refers to, into a cache folder that lasts between
 * builds.
 */
import { join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { shortHash } from "../basics/hash.ts";
import { realPathOf, toPosix } from "../basics/paths.ts";
import { type Config, type FileResult, type Options, thumbs } from "../index.ts";
import { toSettings } from "../options/settings.ts";
import type { ImageRecord } from "../report/results.ts";

export interface Cached {
  /** The folder that the results' outputs are in. */
  folder: string;
  results: FileResult[];
}

/**
 * How long to collect imports before they are rendered as one batch, since Vite asks for them one
 * by one. Imports that arrive while a batch is being rendered also join the next batch.
 */
const GATHER_MS = 5;

/**
 * Renders pictures into the cache folder. Each output goes in a subfolder that is named after its
 * hash, so no output ever replaces another, and several checkouts can share a cache. The hash is
 * kept out of the file name, because Vite names the asset after the file.
 */
async function render(options: Options): Promise<FileResult[]> {
  const size = toSettings(options).size.length > 1 ? "_{size}" : "";
  const name = `{preset}/{hash}/{dir}/{name}_thumb${size}.{ext}`;
  const presets = Object.entries(options.presets ?? {}).map(([key, own]) => [
    key,
    { ...own, name },
  ]);
  const { results } = await thumbs({ ...options, name, presets: Object.fromEntries(presets) });
  if (results.some(({ error }) => error?.code === "OUTPUT_EXISTS"))
    throw new Error(`a file in the cache has been changed; delete ${options.output}`);
  return results;
}

export class Cache {
  private readonly gathering = new Map<string, { files: string[]; done: Promise<Cached> }>();
  private latest: Promise<unknown> = Promise.resolve();
  private readonly root: string;

  constructor(
    root: string,
    private readonly folder: string,
  ) {
    this.root = realPathOf(root);
  }

  async ofFolder(input: string, options: Config): Promise<Cached> {
    const folder = this.folderFor({ ...options, input: toPosix(relative(this.root, input)) });
    return { folder, results: await render({ ...options, input, output: folder }) };
  }

  async ofFile(file: string, options: Config): Promise<{ folder: string; image: ImageRecord }> {
    const folder = this.folderFor(options);
    let batch = this.gathering.get(folder);
    if (!batch) {
      const files: string[] = [];
      const done = Promise.allSettled([this.latest, sleep(GATHER_MS)]).then(async () => {
        this.gathering.delete(folder);
        const results = await render({
          ...options,
          input: this.root,
          fromList: files,
          output: folder,
        });
        return { folder, results };
      });
      batch = { files, done };
      this.gathering.set(folder, batch);
      this.latest = done;
    }
    batch.files.push(file);
    const id = toPosix(relative(this.root, file));
    const result = (await batch.done).results.find(({ source }) => source === id);
    if (result?.outputs) return { folder, image: result };
    throw new Error(`${id}: ${result?.error?.message ?? "not an image that thumbs reads"}`);
  }

  /**
   * Returns the cache subfolder for a set of options. Each set has its own, so that a run has only
   * a small journal (the record of earlier outputs) to read.
   */
  private folderFor(options: Config): string {
    return join(this.folder, shortHash(JSON.stringify(options)));
  }
}
