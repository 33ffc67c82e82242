/** `--tar`: cut the rows into shards → keep or make each row → drop duplicates → pack → commit. */
import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { ThumbsError } from "../../basics/errors.ts";
import { shortHash } from "../../basics/hash.ts";
import { splitName } from "../../basics/paths.ts";
import { rendererVersion } from "../../basics/version.ts";
import { badOption, type Preset } from "../../options/settings.ts";
import { planner, type Target } from "../../plan/targets.ts";
import type { Summary } from "../../report/results.ts";
import type { Batch, Source } from "../../sources/source.ts";
import { OutputFolder } from "../../store/folder.ts";
import { checkReplaceable, writeSealed } from "../../store/sealed.ts";
import { Store } from "../../store/store.ts";
import { recordedShards, ShardFiles } from "../../store/tar/shard-files.ts";
import { framed, type Pass, type Run } from "../frame.ts";
import { readLogos } from "../logos.ts";
import { Renderer } from "../renderer.ts";
import { Digests } from "./digests.ts";
import { CLASSES_FILE, Labels } from "./labels.ts";
import { Rows } from "./rows.ts";
import { shardResults } from "./schedule.ts";
import { Shard, type ShardContext } from "./shard.ts";

export async function tarPass(batch: Batch, run: Run, startedAt: number): ReturnType<Pass> {
  const { settings, roots, hooks } = run;
  const { signal } = run.stop;
  const store = new Store(new OutputFolder(roots.output), roots.input, settings);
  const logos = await readLogos(settings.presets, store.journal.folder);
  const target = onlyTarget(logos.presets);
  const rows = new Rows(batch, settings);
  const labels = new Labels(settings, rows.folder ?? []);
  const { classesText } = labels;
  if (classesText) checkReplaceable(store, CLASSES_FILE);
  const total = rows.listedFrom(0)?.length;
  const executor = await run.executor(total);
  const origin = originOf(run, target);
  const context: ShardContext = {
    settings,
    store,
    signal,
    labels,
    origin,
    ownInputs: new Set([origin.input]),
    renderer: new Renderer(run, store, executor),
    recipe: target.recipe,
    extension: splitName(target.pattern).extension,
    digests: settings.dedupe ? new Digests() : undefined,
    inFlight: () => executor.capacity + (batch.lookahead?.() ?? 0),
  };
  const recorded = recordedShards(store);
  const filesOf = (number: number): ShardFiles =>
    new ShardFiles(store, number, recorded.get(number));
  const shardFor = (number: number, sources: Source[]): Shard =>
    new Shard(sources, number * (settings.tar as number), filesOf(number), context);

  async function finish(summary: Summary): Promise<void> {
    if (classesText && !settings.dryRun) writeSealed(store, CLASSES_FILE, classesText);
    const spare = [...recorded.keys()].filter((one) => one >= rows.shardCount && rows.isOurs(one));
    const names: string[] = [];
    for (const number of spare.sort((a, b) => a - b))
      names.push(...(await filesOf(number).prunable(context.ownInputs)));
    const notes = [...context.renderer.advice];
    if (!settings.prune && names.length > 0)
      notes.push(`the shards from ${names[0]} on are of an earlier run; --prune removes them`);
    if (notes.length > 0) summary.notes = notes;
    if (!settings.prune) return;
    if (rows.shardCount === 0 && names.length > 0)
      throw new ThumbsError("PRUNE_REFUSED", "the input has no rows, so nothing was pruned");
    if (!settings.dryRun) for (const name of names) rmSync(store.folder.pathOf(name));
    summary.pruned = names;
  }

  return framed(
    { store, batch, hooks, signal, startedAt, total },
    () => {
      if (!settings.dryRun) logos.copyTo(store.scratchPath);
      return shardResults(rows, shardFor, context.inFlight, run);
    },
    finish,
  );
}

/** Loaders expect one extension throughout, so `auto` means JPEG. */
function onlyTarget(presets: Preset[]): Target {
  const targets = planner(presets, rendererVersion(), (path) => path)({ name: "sample.jpg" });
  const isFiltered = presets.some(({ include, exclude }) => include.length + exclude.length > 0);
  if (targets.length !== 1 || isFiltered)
    throw badOption("tar: expected one size and one format for all pictures; make a run for each");
  return targets[0];
}

/** The limits are among the options, since they decide which rows are left out. */
function originOf({ settings, inputs }: Run, { key }: Target): ShardContext["origin"] {
  const { fromList, minSize, maxPixels, maxBytes, video, takeOptedOut } = settings;
  const list = typeof fromList === "string" && fromList !== "-" ? resolve(fromList) : undefined;
  return {
    input: shortHash(JSON.stringify(list ?? inputs)),
    options: shortHash(JSON.stringify([key, minSize, maxPixels, maxBytes, video, takeOptedOut])),
  };
}
