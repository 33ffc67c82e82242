/**
 * The output for `--tar`, which packs the input's rows into WebDataset shards. A row's result is
 * reported only after its shard has been written.
 */
import { EventEmitter, once } from "node:events";
import { Digests } from "../../basics/digests.ts";
import { ThumbsError } from "../../basics/errors.ts";
import type { Share } from "../../basics/hash.ts";
import { splitName } from "../../basics/paths.ts";
import { sha256 } from "../../basics/sha256.ts";
import { rendererVersion } from "../../basics/version.ts";
import { type OutputOptions, planner, type Target } from "../../plan/targets.ts";
import { cancelled, type FileResult, type Summary } from "../../report/results.ts";
import type { Inputs } from "../../sources/choose.ts";
import type { Input } from "../../sources/source.ts";
import { checkReplaceable, seal, writeSealed } from "../../store/sealed.ts";
import type { Store } from "../../store/store.ts";
import { addNote, type Sink, type Slot } from "../sink.ts";
import { Holdings } from "./holdings.ts";
import { InputIdentity } from "./inputs.ts";
import { CLASSES_FILE, Labels } from "./labels.ts";
import { departuresFrom, Moves } from "./moves.ts";
import { Origins, type RowLimits } from "./origin.ts";
import { ShardCutter } from "./rows.ts";
import { type DataSet, Shard } from "./shard.ts";
import { recordedShards, ShardFiles } from "./shard-files.ts";
import { keyOf } from "./table.ts";

/**
 * The most rows that all unfinished shards may hold together, which limits memory. Two shards may
 * always be open, however many rows they have.
 */
const MAX_ROWS_IN_HAND = 20_000;

export interface TarOptions extends RowLimits {
  tar: number;
  presets: OutputOptions[];
  captionColumn?: string;
  inputId?: string;
  shard?: Share;
  dedupe: boolean;
  force: boolean;
  prune: boolean;
  dryRun: boolean;
}

export async function tarSink(
  input: Input,
  inputs: Inputs,
  store: Store,
  options: TarOptions,
): Promise<Sink> {
  const target = onlyTarget(options.presets);
  const { extension } = splitName(target.pattern);
  const rows = await ShardCutter.of(input, options.tar, options.shard);
  const labels = new Labels(rows.folder ?? [], options.captionColumn);
  const { classesText } = labels;
  const storedClasses = classesText && (await checkReplaceable(store, CLASSES_FILE));
  const recorded = recordedShards(store);
  const identity = new InputIdentity(inputs, !rows.folder, store.storage.root, options.inputId);
  const origins = new Origins(identity, target, options);
  const elsewhere = new Digests();
  if (recorded.length > 0)
    rows.onOthersRow = ({ id }) => elsewhere.rowOf(sha256(id)) ?? elsewhere.add(sha256(id), 0);
  function reasonToKeep(source: string): string | undefined {
    if (elsewhere.rowOf(sha256(source)) !== undefined)
      return "moving to another machine's shard, which takes a run without --shard";
    const isOutOfReach = inputs.roots.some(
      (root) => input.absenceOf?.(source, root) === "out of reach",
    );
    return isOutOfReach ? "out of reach" : undefined;
  }
  const moves = new Moves(store, { ...options, reasonToKeep });
  const inHand = new Set<Shard>();
  const changes = new EventEmitter();
  const set: DataSet = {
    ...{ store, options, extension, labels, origins, moves },
    recipe: target.recipe,
    hasNewClasses: Boolean(storedClasses) && storedClasses !== seal(classesText as string),
    isFolder: rows.folder !== undefined,
    holdings: new Holdings(store, recorded, extension),
    onFinished(shard) {
      inHand.delete(shard);
      changes.emit("finished");
    },
  };
  let nextShard = 0;
  /**
   * The shards left over from an earlier run that had more rows than this run, each with the names
   * of its files.
   */
  const spare: { files: ShardFiles; names: string[] }[] = [];
  let refusal: ReturnType<Moves["refusal"]>;

  /**
   * Yields the rows of each shard. Several shards are open at once, so one slow row does not leave
   * the workers idle.
   */
  async function* slots(): AsyncGenerator<Slot> {
    const maxShards = Math.max(2, Math.ceil(MAX_ROWS_IN_HAND / options.tar));
    for await (const [number, sources] of rows) {
      const shard = new Shard(set, number, sources);
      inHand.add(shard);
      nextShard = number + 1;
      const failure = await shard.open();
      yield* failure ? [shard.refusing(failure)] : shard.rows;
      while (inHand.size >= maxShards) await once(changes, "finished");
    }
  }

  async function* flush(isComplete: boolean): AsyncGenerator<FileResult> {
    for (const shard of inHand) yield* shard.abandon();
    if (!isComplete) {
      yield* moves.abandon();
      for (const { id } of rows.listedFrom(nextShard) ?? []) yield cancelled(id);
      return;
    }
    for (const number of recorded.filter((one) => one >= rows.shardCount && rows.isOurs(one))) {
      const files = new ShardFiles(store, number);
      const names = await files.prunable();
      if (names.length > 0) spare.push({ files, names });
      const contents = options.prune ? await files.contents() : undefined;
      if (contents)
        moves.noteDepartures(
          departuresFrom(contents.table.pictures, origins.relationTo(contents.origin)),
        );
    }
    refusal = moves.refusal();
    let unused = Math.max(rows.shardCount, (recorded.at(-1) ?? 0) + 1);
    while (!rows.isOurs(unused)) unused++;
    yield* moves.settle(refusal, unused);
  }

  async function finish(summary: Summary): Promise<void> {
    if (options.prune && rows.shardCount === 0 && spare.length > 0)
      throw new ThumbsError(
        "PRUNE_REFUSED",
        "the input has no rows, so nothing was pruned; check the list, or whether its disk is mounted",
      );
    if (refusal) throw new ThumbsError(refusal.code, refusal.message);
    if (classesText && !options.dryRun) await writeSealed(store, CLASSES_FILE, classesText);
    if (options.prune) {
      if (!options.dryRun) for (const { files } of spare) await files.remove();
      summary.pruned = spare.flatMap(({ names }) => names);
    } else if (spare.length > 0)
      addNote(
        summary,
        `the shards from ${spare[0].names[0]} on are left over from an earlier run; --prune removes them`,
      );
  }

  const nameOf = (row: number): string => `sample ${keyOf(row)}`;
  return {
    slots: slots(),
    total: rows.listedFrom(0)?.length,
    needsDigest: true,
    nameOf,
    flush,
    finish,
  };
}

/**
 * Returns the single size and format that all samples get, and throws if the options ask for more
 * than one. Data loaders expect one file extension, so the format `auto` means JPEG.
 */
function onlyTarget(presets: OutputOptions[]): Target {
  const targets = planner(presets, rendererVersion(), (path) => path)({ name: "sample.jpg" });
  const isFiltered = presets.some(
    ({ include, exclude, svg }) => include.length + exclude.length > 0 || svg === "keep",
  );
  if (targets.length === 1 && !isFiltered) return targets[0];
  throw new ThumbsError(
    "BAD_OPTION",
    "--tar needs one size, density and format for all pictures, without --svg keep; make a run for each",
  );
}
