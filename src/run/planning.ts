/** Decides which sources this pass works on, and what each is to become. */
import { type Failure, ThumbsError } from "../basics/errors.ts";
import { shardOf } from "../basics/hash.ts";
import { STATE_FOLDER, staysInside } from "../basics/paths.ts";
import { rendererVersion } from "../basics/version.ts";
import type { Settings } from "../options/settings.ts";
import { Claims, isOpen, showPattern } from "../plan/naming.ts";
import { planner, type Target } from "../plan/targets.ts";
import type { Batch, Source } from "../sources/source.ts";
import type { Store } from "../store/store.ts";

const IN_STATE_FOLDER = new RegExp(`^\\${STATE_FOLDER}/`, "i");

export interface Planned {
  source: Source;
  targets: Target[];
  problem?: Failure;
}

/** A listed batch is planned whole, so that a template which collides is refused before any work. */
export function planBatch(
  batch: Batch,
  settings: Settings,
  store: Store,
): Planned[] | AsyncIterable<Planned> {
  const targetsOf = planner(settings.presets, rendererVersion(), store.folder.fold);
  const { shard } = settings;
  const isOurShare = ({ source }: Planned): boolean =>
    !shard || shardOf(source.id, shard.count) === shard.index;
  const hasTemplate = settings.presets.some(({ name }) => name !== undefined);
  /** Names with tokens still open are only compared among themselves. */
  const openNames = new Claims(store.folder.fold);

  function plan(source: Source): Planned | undefined {
    if (source.problem) return { source, targets: [], problem: source.problem };
    const inOutput = store.pathInOutput(source);
    if (inOutput !== undefined && store.journal.at(inOutput)) return undefined;
    if (inOutput !== undefined && source.realPath) store.originals.add(source.realPath);
    const targets = targetsOf(source);
    if (targets.length === 0) return undefined;
    return { source, targets, problem: nameProblem(source, targets, inOutput) };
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
      if (!isOpen(pattern) && targets.findIndex((other) => other.pattern === pattern) < index) {
        return clash(`two variants of ${source.id} would both become`);
      }
      if (pattern.includes("\0hash")) continue;
      const rival = (isOpen(pattern) ? openNames : store.claims).claim(pattern, source.id);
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

  const { sources } = batch;
  if (!Array.isArray(sources)) {
    return (async function* (): AsyncGenerator<Planned> {
      for await (const source of sources) {
        const planned = plan(source);
        if (planned && !isThumbnail(planned) && isOurShare(planned)) yield planned;
      }
    })();
  }
  const all = sources.flatMap((source) => plan(source) ?? []);
  const collision = all.find(({ problem }) => problem?.code === "NAME_COLLISION")?.problem;
  if (collision && hasTemplate) {
    const advice = "add {dir}, {srcext} or {size} to the name template";
    throw new ThumbsError("NAME_COLLISION", `${collision.message}; ${advice}`);
  }
  return all.filter((planned) => !isThumbnail(planned) && isOurShare(planned));
}
