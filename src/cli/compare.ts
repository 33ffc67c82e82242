/** The measurements of `thumbs bench`: the same work is done serially, and with more and more workers. */
import { createHash } from "node:crypto";
import { createReadStream, mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { ThumbsError } from "../basics/errors.ts";
import { remove } from "../basics/move.ts";
import type { Executor } from "../executors/executor.ts";
import { chooseExecutor, workerCount } from "../executors/route.ts";
import { inputsOf, type Settings } from "../options/settings.ts";
import type { FileResult } from "../report/results.ts";
import { run } from "../run/run.ts";
import { resolveInput } from "../sources/local/input-path.ts";

export interface Timing {
  type: "bench";
  /** The number of workers, or 0 for the serial run. */
  workers: number;
  images: number;
  failed: number;
  /**
   * The time of a whole run, including the start of its workers. The next three fields are
   * calculated from this time.
   */
  seconds: number;
  imagesPerSecond: number;
  speedUp: number;
  /** The speed-up divided by the number of workers. */
  efficiency: number;
  /** The part of `seconds` that went into starting the workers and warming them up. */
  startSeconds: number;
  /** The rate once the workers are warm, which is what a large folder gets. */
  warmImagesPerSecond: number;
  warmSpeedUp: number;
  /** Whether the run made the same bytes as the serial run. */
  identical: boolean;
}

/**
 * To time warm workers, the run is repeated for at least this many seconds. V8 needs that long to
 * optimise a worker's code.
 */
const WARM_UP_SECONDS = 1;

function workerCounts(most: number): number[] {
  const counts = [0];
  for (let workers = 1; workers < most; workers *= 2) counts.push(workers);
  return [...counts, most];
}

/**
 * Empties the output folder, does one run, and returns its results and the seconds that it took.
 */
async function timedRun(settings: Settings, signal: AbortSignal, executor?: Executor) {
  remove(settings.output as string);
  const start = performance.now();
  const results: FileResult[] = [];
  for await (const event of run(settings, { signal }, executor))
    if (event.type === "file") results.push(event);
  return { results, seconds: (performance.now() - start) / 1000 };
}

/** Times a run on new workers, and then repeats it on the same workers. */
async function coldAndWarm(settings: Settings, signal: AbortSignal) {
  const executor = await chooseExecutor(settings, { input: "", output: "" }, undefined);
  try {
    const cold = await timedRun(settings, signal, executor);
    let warmSeconds = cold.seconds;
    for (let spent = 0; spent < WARM_UP_SECONDS && !signal.aborted; ) {
      const { seconds } = await timedRun(settings, signal, executor);
      warmSeconds = Math.min(warmSeconds, seconds);
      spent += seconds;
    }
    return { ...cold, warmSeconds };
  } finally {
    await executor.close();
  }
}

function digestOfOutputs(results: FileResult[], folder: string): string {
  const hash = createHash("sha256");
  const paths = results.flatMap(({ outputs = [] }) => outputs.map(({ path }) => path));
  for (const path of paths.sort()) hash.update(path).update(readFileSync(join(folder, path)));
  return hash.digest("hex");
}

export async function* compare(given: Settings, signal: AbortSignal): AsyncGenerator<Timing> {
  const output = mkdtempSync(join(tmpdir(), "thumbs-bench-"));
  try {
    const planned = await timedRun({ ...given, output, dryRun: true }, signal);
    const sources = planned.results.filter(({ outputs }) => outputs);
    if (sources.length === 0)
      throw new ThumbsError("BAD_INPUT", `there are no images to time in ${given.input}`);
    // Read every file once, or the first run alone would wait for the disk.
    const { root } = resolveInput(inputsOf(given)[0] ?? ".");
    for (const { source } of sources) {
      if (!signal.aborted)
        await finished(createReadStream(join(root, source)).resume()).catch(() => {});
    }

    let serial: { seconds: number; warmSeconds: number; digest: string } | undefined;
    for (const workers of workerCounts(workerCount(given.jobs))) {
      const settings = { ...given, output, serial: workers === 0, jobs: workers || 1 };
      const { results, seconds, warmSeconds } = await coldAndWarm(settings, signal);
      if (signal.aborted) return;
      const digest = digestOfOutputs(results, output);
      serial ??= { seconds, warmSeconds, digest };
      const having = (wanted: string): number =>
        results.filter(({ status }) => status === wanted).length;
      const [images, speedUp] = [having("done"), serial.seconds / seconds];
      yield {
        type: "bench",
        workers,
        images,
        failed: having("failed"),
        seconds,
        imagesPerSecond: images / seconds,
        speedUp,
        efficiency: speedUp / (workers || 1),
        startSeconds: seconds - warmSeconds,
        warmImagesPerSecond: images / warmSeconds,
        warmSpeedUp: serial.warmSeconds / warmSeconds,
        identical: digest === serial.digest,
      };
    }
  } finally {
    remove(output);
  }
}
