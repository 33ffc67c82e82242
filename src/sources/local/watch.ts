import { basename, join, relative } from "node:path";
import { type FSWatcher, watch } from "chokidar";
import { systemCode } from "../../basics/errors.ts";
import { isFolder, rawIdentityOf, tryStat } from "../../basics/files.ts";
import { extensionOf, toPosix } from "../../basics/paths.ts";
import { kindOfFile } from "../kinds.ts";
import type { Input, Source } from "../source.ts";
import type { InputPath } from "./input-path.ts";
import type { Rules } from "./rules.ts";

/**
 * How long to wait after a change before processing the input, so that changes that come close
 * together are handled at once.
 */
const GATHER_MS = 20;
/** A file counts as completely written once its size has not changed for this long. */
const STEADY_MS = 60;
/**
 * If a file fails within this many milliseconds of its last change, the failure is not reported,
 * and the file is tried again later. The file may be incomplete because a copy into the folder has
 * stalled.
 */
const MAYBE_COPYING_MS = 5000;
/**
 * How often to check whether a watched folder was replaced by another folder. The watcher stops
 * working when that happens, and must be restarted.
 */
const FOLDER_CHECK_MS = 200;

function watcherOf({ root, file, folder }: InputPath, rules: Rules): FSWatcher {
  const top = join(root, file ?? folder ?? "");
  const matters = (path: string): boolean =>
    extensionOf(path) === "xmp" || rules.kinds.takes(kindOfFile(path, join(root, path)));
  return watch(top, {
    ignoreInitial: true,
    ignorePermissionErrors: true,
    // `atomic` is off, because with it chokidar takes every name that ends in ~ for an editor's
    // temporary file and ignores it.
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

/**
 * Yields a function that lists the input: once at the start, and again after each change. The
 * caller processes the listed files, which is called a pass. All the changes made during one pass
 * are handled together by the next pass.
 */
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
        // Ignore most errors, since the listing reports unreadable files. Only reaching the
        // system's limit on watched or open files is fatal, because changes would then be missed.
        if (!["ENOSPC", "EMFILE"].includes(systemCode(error) ?? "")) return;
        failure = error;
        makeDue();
      });
  const folders = inputs.map(({ root, folder = "" }) => join(root, folder));
  // A new folder can reuse the inode of a deleted one, so the birth time is compared too.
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
    // Do not report the failure of a local file that was deleted after it was listed. The next pass
    // will not list the file.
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
