import { statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { type FSWatcher, watch } from "chokidar";
import { systemCode } from "../../basics/errors.ts";
import { extensionOf, toPosix } from "../../basics/paths.ts";
import { isPictureName, kindByName } from "../../plan/input-formats.ts";
import type { Batch, Source } from "../source.ts";
import type { Input } from "./input.ts";
import type { Rules } from "./rules.ts";

/** Changes that come within this of the first share a pass. */
const GATHER_MS = 20;
/** A file counts as written once its size has held for this long. */
const STEADY_MS = 60;
/** A copy can stall for longer than that, so a file this new is not yet reported as broken. */
const MAYBE_COPYING_MS = 5000;

function watcherOf({ root, file, folder }: Input, rules: Rules): FSWatcher {
  const top = join(root, file ?? folder ?? "");
  const matters = (path: string): boolean =>
    isPictureName(path) ||
    extensionOf(path) === "xmp" ||
    (rules.takesClips && kindByName(path) === "video");
  return watch(top, {
    ignoreInitial: true,
    ignorePermissionErrors: true,
    // It would take every name that ends in ~ for an editor's temporary file.
    atomic: false,
    awaitWriteFinish: { stabilityThreshold: STEADY_MS, pollInterval: STEADY_MS / 3 },
    ignored(absolute, stats) {
      if (file || relative(top, absolute) === "") return false;
      if (!rules.admitsName(basename(absolute))) return true;
      const path = toPosix(relative(root, absolute));
      if (stats?.isDirectory()) return !rules.admitsFolder(path, absolute);
      return stats?.isFile() === true && !matters(path);
    },
  });
}

/** Gives a pass at once, and another after each change. Changes during a pass share the next. */
export async function* watchBatches(
  inputs: Input[],
  rulesOf: (input: Input) => Rules,
  list: () => Promise<Batch>,
  signal: AbortSignal,
): AsyncGenerator<() => Promise<Batch>> {
  let isDue = true;
  let wake = (): void => {};
  const makeDue = (): void => {
    isDue = true;
    wake();
  };
  let gathering: NodeJS.Timeout | undefined;
  let retry: NodeJS.Timeout | undefined;
  let failure: unknown;

  const watchers = inputs.map((input) =>
    watcherOf(input, rulesOf(input))
      .on("all", () => {
        gathering ??= setTimeout(() => {
          gathering = undefined;
          makeDue();
        }, GATHER_MS);
      })
      .on("error", (error) => {
        // The listing reports what cannot be read. Running out of watches would lose changes in silence.
        if (!["ENOSPC", "EMFILE"].includes(systemCode(error) ?? "")) return;
        failure = error;
        makeDue();
      }),
  );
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
    await Promise.all(
      watchers.map((one) => new Promise<void>((ready) => one.once("ready", ready))),
    );
    while (!signal.aborted) {
      if (failure) throw failure;
      if (isDue) {
        isDue = false;
        yield async () => Object.assign(await list(), { postpones });
      } else {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    }
  } finally {
    clearTimeout(gathering);
    clearTimeout(retry);
    await Promise.all(watchers.map((one) => one.close()));
  }
}
