/** Decides which sources this pass works on, and what each is to become. */

import { yielder } from "../basics/as-completed.ts";
import { type Failure, ThumbsError } from "../basics/errors.ts";
import { shardOf, shortHash } from "../basics/hash.ts";
import { STATE_FOLDER, staysInside } from "../basics/paths.ts";
import { rendererVersion } from "../basics/version.ts";
import type { Preset } from "../options/settings.ts";
import { Claims, hasLateTokens, hasToken, showPattern, toPath } from "../plan/naming.ts";
import { planner, type Target } from "../plan/targets.ts";
import type { Batch, Source } from "../sources/source.ts";
import type { Store } from "../store/store.ts";
import type { Run } from "./frame.ts";

const IN_STATE_FOLDER = new RegExp(`^\\${STATE_FOLDER}/`, "i");

export interface Planned {
  source: Source;
  targets: Target[];
  problem?: Failure;
}

/** A listed batch is planned whole, so that a template which collides is refused before any work. */
export async function planBatch(
  { sources }: Batch,
  { settings, inputs }: Run,
  presets: Preset[],
  store: Store,
): Promise<Planned[] | AsyncIterable<Planned>> {
  const targetsOf = planner(presets, rendererVersion(), store.folder.fold);
  const { shard } = settings;
  // Shards can see one input under different paths, but they list the same names.
  const listed = shard && Array.isArray(sources) ? sources.map(({ id }) => id) : undefined;
  await store.owners.recognise(inputs, listed && shortHash(listed.join()));
  const isOurShare = ({ source }: Planned): boolean =>
    !shard || shardOf(source.id, shard.count) === shard.index;
  const hasTemplate = settings.presets.some(({ name }) => name !== undefined);
  /** A name with {width} is unknown until rendered, so its template is compared. */
  const templates = new Claims(store.folder.fold);

  function plan(source: Source): Planned | undefined {
    if (source.problem) return { source, targets: [], problem: source.problem };
    if (store.isOutput(source)) return undefined;
    const targets = targetsOf(source);
    if (targets.length === 0) return undefined;
    return { source, targets, problem: nameProblem(source, targets, store.pathInOutput(source)) };
  }

  function nameProblem(source: Source, targets: Target[], inOutput?: string): Failure | undefined {
    for (const [index, { pattern }] of targets.entries()) {
      const clash = (message: string): Failure => ({
        code: "NAME_COLLISION",
        message: `${message} ${showPattern(pattern)}`,
      });
      if (!staysInside(pattern) || IN_STATE_FOLDER.test(pattern)) {
        return { code: "BAD_NAME", message: `its output cannot be called ${showPattern(pattern)}` };
      }
      if (
        !hasLateTokens(pattern) &&
        targets.findIndex((other) => other.pattern === pattern) < index
      ) {
        return clash(`two variants of ${source.id} would both become`);
      }
      if (hasToken(pattern, "hash")) continue;
      if (hasToken(pattern, "date")) {
        // Namesakes collide only if taken on one day, and then the first to have had the name keeps it.
        for (const { path, output, details } of store.journal.of(source.id))
          if (toPath(pattern, output, details) === path) store.claims.claim(path, source.id);
        continue;
      }
      const rival = (hasLateTokens(pattern) ? templates : store.claims).claim(pattern, source.id);
      if (rival !== undefined) return clash(`${rival} and ${source.id} would both become`);
    }
    if (inOutput === undefined || store.claims.ownerOf(inOutput) !== source.id) return undefined;
    return { code: "NAME_COLLISION", message: `${source.id} would be replaced by its own output` };
  }

  /** In place and without a journal, a file under another source's output name is a thumbnail. */
  const isThumbnail = ({ source }: Planned): boolean => {
    const inOutput = store.pathInOutput(source);
    return inOutput !== undefined && store.claims.ownerOf(inOutput) !== undefined;
  };

  if (!Array.isArray(sources)) {
    return (async function* (): AsyncGenerator<Planned> {
      for await (const source of sources) {
        const planned = plan(source);
        if (planned && !isThumbnail(planned) && isOurShare(planned)) yield planned;
      }
    })();
  }
  const all: Planned[] = [];
  const pause = yielder();
  for (const source of sources) {
    const waiting = pause();
    if (waiting) await waiting;
    const planned = plan(source);
    if (planned) all.push(planned);
  }
  const collision = all.find(
    ({ source, problem }) => !source.problem && problem?.code === "NAME_COLLISION",
  )?.problem;
  if (collision && hasTemplate) {
    const advice = "add {dir}, {srcext} or {size} to the name template";
    throw new ThumbsError("NAME_COLLISION", `${collision.message}; ${advice}`);
  }
  return all.filter((planned) => !isThumbnail(planned) && isOurShare(planned));
}
