/**
 * Starts some worker threads early, while the command is still loading. A thread takes about as
 * long to start as yargs and fast-glob take to load. The arguments are not parsed yet, so the need
 * for workers is guessed from their raw text. A wrong guess costs a little time, and changes no
 * result.
 */
import { existsSync, opendirSync, statSync } from "node:fs";
import { join } from "node:path";
import { STATE_FOLDER } from "../basics/paths.ts";
import { workerCount } from "./machine.ts";
import { type Pool, workerPool } from "./pool.ts";

const CHOOSES_WORKERS = /^(-j|--(jobs|serial|queue|dry-run))/;

let started: { pool: Pool; workers: number } | undefined;

export function headStart(args: string[]): void {
  const [first = ""] = args;
  const isSubcommand = !first.startsWith("-") && !existsSync(first);
  if (isSubcommand || args.some((arg) => CHOOSES_WORKERS.test(arg))) return;
  // Start no workers early if an argument is a folder with `.thumbs` in it. That means a rerun,
  // which often has nothing to render.
  if (args.some((arg) => existsSync(join(arg, STATE_FOLDER)))) return;
  const workers = workerCount(undefined);
  // Only half of the workers start early, which leaves cores free for loading the command itself.
  const most = Math.ceil(workers / 2);
  try {
    const ahead = args.reduce((sum, arg) => sum + countFiles(arg, most - sum), 0);
    if (ahead > 0) started = { pool: workerPool(workers, { ahead }), workers };
  } catch {
    // The head start is optional. If the error matters, the run will meet it again and report it.
  }
}

/** Returns the pool that was started early, if it has this many workers. Otherwise closes it. */
export function takeStartedPool(workers: number): Pool | undefined {
  const taken = started;
  started = undefined;
  if (taken?.workers === workers) return taken.pool;
  void taken?.pool.close();
  return undefined;
}

/** Counts the files at `path`, up to `most`. A folder with subfolders counts as `most`. */
function countFiles(path: string, most: number): number {
  if (most === 0) return 0;
  if (!existsSync(path)) return path === "-" ? 1 : 0;
  if (!statSync(path).isDirectory()) return 1;
  const folder = opendirSync(path);
  let count = 0;
  for (let entry = folder.readSync(); entry && count < most; entry = folder.readSync())
    count = entry.isDirectory() ? most : count + 1;
  folder.closeSync();
  return count;
}
