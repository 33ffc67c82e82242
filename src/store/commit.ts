/** Moves rendered files to their final names, where the verdict allows it. */
import { lstatSync, realpathSync, rmSync, type Stats } from "node:fs";
import { basename, join } from "node:path";
import { ThumbsError, writeError } from "../basics/errors.ts";
import { move } from "../basics/move.ts";
import { splitName } from "../basics/paths.ts";
import type { Stamp } from "../basics/stamp.ts";
import type { Rendered, RenderedFile } from "../image/job.ts";
import { hasToken, toPath } from "../plan/naming.ts";
import type { Target } from "../plan/targets.ts";
import type { Source } from "../sources/source.ts";
import { inspect, mayReplace } from "./inspect.ts";
import { type Entry, FORMAT_1_OWNER } from "./journal-format.ts";
import type { Store } from "./store.ts";

/** Sizes beyond a small source's own all give the same file. */
const MAX_KEYS = 32;

interface Move {
  from: string;
  to: string;
  owner: string;
  /** The file that is already there with the same bytes, and stays. */
  adopted?: Stats;
}

type Extras = Pick<Entry, "placeholder" | "sidecar"> & { stamp: Stamp };

/** Every output is checked before the first moves, so a refusal leaves the source's set as it was. */
export function commit(
  store: Store,
  source: Source,
  targets: Target[],
  rendered: Rendered,
  { stamp, placeholder, sidecar }: Extras,
): Entry[] {
  const { files, width, height, content, decoder, details } = rendered;
  const input = { ...stamp, ...content, width, height };
  const paths = targets.map(({ pattern }, index) => toPath(pattern, files[index], details));
  const mayBeShared = targets.map(({ pattern }) => hasToken(pattern, "hash") || undefined);
  let path = paths[0];
  try {
    const moves = files.map((file, index) => {
      path = paths[index];
      if (files[paths.indexOf(path)].hash !== file.hash)
        throw new ThumbsError("NAME_COLLISION", `two of its variants would both be ${path}`);
      const rival = store.claims.claim(path, source.id);
      if (rival !== undefined && !mayBeShared[index])
        throw new ThumbsError("NAME_COLLISION", `${path} is already the output of ${rival}`);
      return planMove(store, source, path, file, content.hash);
    });
    return moves.map(({ from, to, owner, adopted }, index) => {
      path = paths[index];
      const { temporary: _, ...output } = files[index];
      if (adopted) output.mtime = adopted.mtimeMs;
      const before = store.journal.at(path);
      const isSameWork =
        before?.source === source.id &&
        before.input.hash === input.hash &&
        before.output.hash === output.hash &&
        before.decoder === decoder;
      const keys = new Set([targets[index].key, ...(isSameWork ? before.keys : [])]);
      // Recorded first: after a kill between the two, the entry is stale but the file is still ours.
      const entry = store.journal.record({
        path,
        source: source.id,
        owner: mayBeShared[index] ? store.owners.of(source) : owner,
        keys: [...keys].slice(0, MAX_KEYS),
        input,
        output,
        decoder,
        mayBeShared: mayBeShared[index],
        sidecar,
        details,
        placeholder,
      });
      if (adopted) rmSync(from);
      else move(from, to);
      return entry;
    });
  } catch (error) {
    for (const { temporary } of files) rmSync(join(store.scratchPath, temporary), { force: true });
    throw writeError(error, path);
  }
}

function planMove(
  store: Store,
  source: Source,
  path: string,
  file: RenderedFile,
  sourceHash: string,
): Move {
  const { folder, journal, owners, force } = store;
  const from = join(store.scratchPath, file.temporary);
  const to = join(folder.make(splitName(path).dir, source.root === folder.root), basename(path));
  const stats = lstatSync(to, { throwIfNoEntry: false });
  if (!stats) return { from, to, owner: owners.of(source) };

  const lookAgain = (): ReturnType<typeof inspect> =>
    inspect(to, stats, journal.at(path), { ...file, path: from });
  let found = lookAgain();
  if (found === "unknown file" || found === "edited output") {
    // Another run may have made it a moment ago.
    journal.refresh();
    found = lookAgain();
  }
  const entry = journal.at(path);
  const other = entry && !owners.isOwn(entry, source) ? entry : undefined;
  // The real path also has the letter case that is on the disk.
  const real = stats.isFile() ? realpathSync.native(to) : to;
  const answer = mayReplace(path, {
    found,
    isSource: real === source.realPath,
    isOfOtherInput: other && other.input.hash !== sourceHash,
    isAmongOriginals: store.isAmongOriginals(real),
    force,
  });
  // Having a copy of another input's picture does not make its output ours.
  const keepsOwner = other && other.owner !== FORMAT_1_OWNER && !force && found !== "cut-off copy";
  const owner = keepsOwner ? other.owner : owners.of(source);
  return { from, to, owner, adopted: answer === "adopt" ? stats : undefined };
}
