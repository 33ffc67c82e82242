/** Moves rendered files to their final names, and never over anything of the user's. */
import { lstatSync, readFileSync, realpathSync, rmSync, type Stats } from "node:fs";
import { basename, join } from "node:path";
import { ThumbsError, writeError } from "../basics/errors.ts";
import { splitName } from "../basics/paths.ts";
import type { Stamp } from "../basics/stamp.ts";
import type { Rendered, RenderedFile } from "../image/job.ts";
import { toPath } from "../plan/naming.ts";
import type { Target } from "../plan/targets.ts";
import type { Source } from "../sources/source.ts";
import { hashOfOutput } from "./folder.ts";
import { isOwnWork } from "./journal.ts";
import type { Entry } from "./journal-format.ts";
import { move } from "./move.ts";
import type { Store } from "./store.ts";

/** Sizes beyond a small source's own all give the same file. */
const MAX_KEYS = 32;

interface Move {
  path: string;
  from: string;
  to: string;
  /** The file that is already there with the same bytes, and stays. */
  adopted?: Stats;
}

type Extras = Pick<Entry, "placeholder"> & { stamp: Stamp };

/** Every output is checked before the first moves, so a refusal leaves the source's set as it was. */
export function commit(
  store: Store,
  source: Source,
  targets: Target[],
  rendered: Rendered,
  extras: Extras,
): Entry[] {
  const { files, width, height } = rendered;
  const { content, decoder, details } = rendered;
  const input = { ...extras.stamp, ...content, width, height };
  const paths = targets.map(({ pattern }, index) => toPath(pattern, files[index]));
  let current = paths[0];
  try {
    const moves = files.map((file, index) => {
      current = paths[index];
      if (files[paths.indexOf(current)].hash !== file.hash) {
        throw new ThumbsError("NAME_COLLISION", `two of its variants would both be ${current}`);
      }
      return planMove(store, source, current, file);
    });
    return moves.map(({ path, from, to, adopted }, index) => {
      current = path;
      const output = outputOf(files[index], adopted);
      const before = store.journal.at(path);
      const isSameWork =
        before?.source === source.id &&
        before.input.hash === input.hash &&
        before.output.hash === output.hash;
      const keys = [...new Set([targets[index].key, ...(isSameWork ? before.keys : [])])].slice(
        0,
        MAX_KEYS,
      );
      // Recorded first: after a kill between the two, the entry is stale but the file is still ours.
      const entry = store.journal.record({
        path,
        source: source.id,
        keys,
        input,
        output,
        decoder,
        details,
        placeholder: extras.placeholder,
      });
      if (adopted) rmSync(from);
      else move(from, to);
      return entry;
    });
  } catch (error) {
    for (const { temporary } of files) rmSync(join(store.scratchPath, temporary), { force: true });
    throw writeError(error, current);
  }
}

function outputOf(
  { bytes, mtime, hash, width, height }: RenderedFile,
  adopted?: Stats,
): Entry["output"] {
  return { bytes, mtime: adopted?.mtimeMs ?? mtime, hash, width, height };
}

function planMove(store: Store, source: Source, path: string, file: RenderedFile): Move {
  const rival = store.claims.claim(path, source.id);
  if (rival !== undefined)
    throw new ThumbsError("NAME_COLLISION", `${path} is already the output of ${rival}`);

  const from = join(store.scratchPath, file.temporary);
  const to = join(store.folder.make(splitName(path).dir, store.isInPlace), basename(path));
  const existing = lstatSync(to, { throwIfNoEntry: false });
  if (!existing) return { path, from, to };
  // The real path also has the letter case that is on the disk.
  const real = existing.isFile() ? realpathSync.native(to) : to;
  if (real === source.realPath)
    throw new ThumbsError("UNSAFE_OUTPUT", `${path} is the source itself`);

  const hash = hashOfOutput(to, existing);
  if (hash === file.hash) return { path, from, to, adopted: existing };
  const isOurs = (): boolean => isOwnWork(store.journal.at(path), hash);
  // Another run may have made it a moment ago.
  if (!isOurs()) store.journal.refresh();
  if (isOurs() || isStartOf(to, existing, from, file)) return { path, from, to };

  if (store.originals.has(real)) {
    throw new ThumbsError(
      "UNSAFE_OUTPUT",
      `${path} is among the inputs and may be an original; move or delete it`,
    );
  }
  if (existing.isDirectory()) throw new ThumbsError("OUTPUT_EXISTS", `${path} is a folder`);
  if (store.force) return { path, from, to };
  const story = store.journal.at(path)
    ? "has been edited since thumbs made it"
    : "exists, and thumbs did not make it";
  throw new ThumbsError("OUTPUT_EXISTS", `${path} ${story}; --force replaces it`);
}

/** An empty or cut-off copy of the output holds nothing that replacing it would lose. */
function isStartOf(to: string, existing: Stats, from: string, file: RenderedFile): boolean {
  if (!existing.isFile() || existing.size >= file.bytes) return false;
  return readFileSync(from).subarray(0, existing.size).equals(readFileSync(to));
}
