/** Renders what pages import, into a folder that lasts between builds. */
import { join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { shortHash } from "../basics/hash.ts";
import { realPathOf, toPosix } from "../basics/paths.ts";
import { type Config, type FileResult, type Options, thumbs } from "../index.ts";
import type { ImageRecord } from "../report/results.ts";

export interface Cached {
  /** The folder that the results' outputs are in. */
  folder: string;
  results: FileResult[];
}

/** Vite asks for imports one by one. Those that come within this, or during a run, share the next. */
const GATHER_MS = 5;

/** Nothing in the cache is the user's, so what another checkout left there may be replaced. */
async function render(options: Options): Promise<FileResult[]> {
  const { results } = await thumbs(options);
  const isInTheWay = results.some(({ error }) =>
    /^(NAME_COLLISION|OUTPUT_EXISTS)$/.test(error?.code ?? ""),
  );
  return isInTheWay ? (await thumbs({ ...options, force: true })).results : results;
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

  /** One for each set of options, so that two imports of one file do not replace each other. */
  private folderFor(options: Config): string {
    return join(this.folder, shortHash(JSON.stringify(options)));
  }
}
