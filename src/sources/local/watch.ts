import { basename, join, relative } from "node:path";
import { type FSWatcher, watch } from "chokidar";
import { systemCode } from "../../basics/errors.ts";
import { isFolder, rawIdentityOf, tryStat } from "../../basics/files.ts";
import { extensionOf, toPosix } from "../../basics/paths.ts";
import { kindOfFile } from "../kinds.ts";
import type { Input, Source } from "../source.ts";
import type { InputPath } from "./input-path.ts";
import type { Rules } from "./rules.ts";

/** Changes that come within this of the first share a pass. */
const GATHER_MS = 20;
/** A file counts as written once its size has held for this long. */
const STEADY_MS = 60;
/** A copy can stall for longer than that, so a file this new is not yet reported as broken. */
const MAYBE_COPYING_MS = 5000;
/** A watcher does not survive its folder, so this often it is checked to be the same one. */
const FOLDER_CHECK_MS = 200;

function watcherOf({ root, file, folder }: InputPath, rules: Rules): FSWatcher {
  const top = join(root, file ?? folder ?? "");
  const matters = (path: string): boolean =>
    extensionOf(path) === "xmp" || rules.kinds.takes(kindOfFile(path, join(root, path)));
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
export async function* watchPasses(
  inputs: InputPath[],
  rulesOf: (input: InputPath) => Rules,
  list: () => Promise<Input>,
  signal: AbortSignal,
  notify?: (message: string) => void,
): AsyncGenerator<() => Promise<Input | undefined>> {
  let isDue = true;
  let wake = (): void => {};
  const makeDue = (): void => {
    isDue = true;
    wake();
  };
  let gathering: NodeJS.Timeout | undefined;
  let retry: NodeJS.Timeout | undefined;
  let failure: unknown;

  let watchers: FSWatcher[] = [];
  const startWatcher = (input: InputPath): FSWatcher =>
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
      });
  const folders = inputs.map(({ root, folder = "" }) => join(root, folder));
  // A new folder can have the inode of the one before it.
  const folderStates = (): string =>
    folders.map((one) => `${rawIdentityOf(one)} ${tryStat(one)?.birthtimeMs}`).join();
  let watched: string | undefined;
  const folderCheck = setInterval(() => folderStates() !== watched && makeDue(), FOLDER_CHECK_MS);
  async function watchAgain(): Promise<void> {
    watched = folderStates();
    await Promise.all(watchers.map((one) => one.close()));
    const missing = folders.find((one) => !isFolder(one));
    if (missing) notify?.(`${missing} has gone; waiting for it to come back`);
    watchers = missing ? [] : inputs.map(startWatcher);
    await Promise.all(
      watchers.map((one) => new Promise<void>((ready) => one.once("ready", ready))),
    );
  }
  async function listUnlessGone(): Promise<Input | undefined> {
    try {
      return Object.assign(await list(), { postpones });
    } catch (error) {
      if (folderStates() === watched) throw error;
      return undefined;
    }
  }
  signal.addEventListener("abort", makeDue);

  const postpones = ({ location }: Source): boolean => {
    const changed = location && tryStat(location)?.ctimeMs;
    // It has been removed since the listing, and the next pass will show that.
    if (!changed) return location !== undefined;
    if (Math.abs(Date.now() - changed) > MAYBE_COPYING_MS) return false;
    clearTimeout(retry);
    retry = setTimeout(makeDue, MAYBE_COPYING_MS);
    return true;
  };

  try {
    while (!signal.aborted) {
      if (failure) throw failure;
      if (isDue) {
        isDue = false;
        if (folderStates() !== watched) await watchAgain();
        if (watchers.length > 0) yield listUnlessGone;
      } else {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    }
  } finally {
    clearInterval(folderCheck);
    clearTimeout(gathering);
    clearTimeout(retry);
    await Promise.all(watchers.map((one) => one.close()));
  }
}
