import { createRequire } from "node:module";
import { ThumbsError } from "../basics/errors.ts";

/** The files that a worker thread and a child process start from. */
type WorkerEntry = "render" | "isolated";

const found: Partial<Record<WorkerEntry, string>> = {};

/**
 * Returns the path of a worker's entry file. It is looked up in this package's package.json, so the
 * lookup fails when a bundler has copied this code into another program.
 */
export function entryPath(name: WorkerEntry): string {
  try {
    found[name] ??= createRequire(import.meta.url).resolve(`#bundle/${name}.js`);
    return found[name];
  } catch {
    throw new ThumbsError(
      "BAD_INSTALL",
      "batch-thumbs cannot find its worker files, which happens when it is bundled; leave the package external, as with esbuild's --external:batch-thumbs or Next.js's serverExternalPackages",
    );
  }
}
