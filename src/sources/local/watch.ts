import { statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { watch } from "chokidar";
import { toPosix } from "../../basics/paths.ts";
import { isImageName } from "../../image/decoders/table.ts";
import type { Batch, Source } from "../source.ts";
import type { Input } from "./input.ts";
import type { WalkRules } from "./walk.ts";

/** Changes that come within this of the first share a pass. */
const GATHER_MS = 20;
/** A file counts as written once its size has held for this long. */
const STEADY_MS = 60;
/** A copy can stall for longer than that, so a file this new is not yet reported as broken. */
const MAYBE_COPYING_MS = 5000;

/** Gives a pass at once, and another after each change. Changes during a pass share the next. */
export async function* watchBatches(
  { root, file }: Input,
  rules: WalkRules,
  list: () => Batch,
  signal: AbortSignal,
): AsyncGenerator<() => Batch> {
  let isDue = true;
  let wake = (): void => {};
  const makeDue = (): void => {
    isDue = true;
    wake();
  };
  let gathering: NodeJS.Timeout | undefined;
  let retry: NodeJS.Timeout | undefined;
  let failure: unknown;

  const watcher = watch(file ? join(root, file) : root, {
    ignoreInitial: true,
    ignorePermissionErrors: true,
    awaitWriteFinish: { stabilityThreshold: STEADY_MS, pollInterval: STEADY_MS / 3 },
    ignored(absolute, stats) {
      const path = toPosix(relative(root, absolute));
      if (file || path === "") return false;
      if (!rules.admitsName(basename(absolute))) return true;
      if (stats?.isDirectory()) return !rules.admitsFolder(path, absolute);
      return stats?.isFile() === true && !isImageName(path);
    },
  });
  watcher.on("all", () => {
    gathering ??= setTimeout(() => {
      gathering = undefined;
      makeDue();
    }, GATHER_MS);
  });
  watcher.on("error", (error) => {
    // The listing reports what cannot be read. Running out of watches would lose changes in silence.
    if (!["ENOSPC", "EMFILE"].includes((error as NodeJS.ErrnoException).code ?? "")) return;
    failure = error;
    makeDue();
  });
  signal.addEventListener("abort", makeDue);

  const postpones = ({ realPath }: Source): boolean => {
    const changed = realPath && statSync(realPath, { throwIfNoEntry: false })?.ctimeMs;
    // It has been removed since the listing, and the next pass will show that.
    if (!changed) return realPath !== undefined;
    if (Math.abs(Date.now() - changed) > MAYBE_COPYING_MS) return false;
    clearTimeout(retry);
    retry = setTimeout(makeDue, MAYBE_COPYING_MS);
    return true;
  };

  try {
    await new Promise<void>((ready) => watcher.once("ready", ready));
    while (!signal.aborted) {
      if (failure) throw failure;
      if (isDue) {
        isDue = false;
        yield () => ({ ...list(), postpones });
      } else {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    }
  } finally {
    clearTimeout(gathering);
    clearTimeout(retry);
    await watcher.close();
  }
}
