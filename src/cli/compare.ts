/** `thumbs bench`: the same work serially, and with more and more workers. */
import { createHash } from "node:crypto";
import { createReadStream, mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { ThumbsError } from "../basics/errors.ts";
import { remove } from "../basics/move.ts";
import { workerCount } from "../executors/route.ts";
import { inputsOf, type Settings } from "../options/settings.ts";
import type { FileResult } from "../report/results.ts";
import { run } from "../run/run.ts";
import { resolveInput } from "../sources/local/input-path.ts";

export interface Timing {
  type: "bench";
  /** 0 for the serial run. */
  workers: number;
  images: number;
  failed: number;
  seconds: number;
  imagesPerSecond: number;
  speedUp: number;
  /** Speed-up for each worker. */
  efficiency: number;
  /** Whether it made the same bytes as the serial run. */
  identical: boolean;
}

function workerCounts(most: number): number[] {
  const counts = [0];
  for (let workers = 1; workers < most; workers *= 2) counts.push(workers);
  return [...counts, most];
}

export async function* compare(given: Settings, signal: AbortSignal): AsyncGenerator<Timing> {
  const output = mkdtempSync(join(tmpdir(), "thumbs-bench-"));
  const resultsOf = async (changes: Partial<Settings>): Promise<FileResult[]> => {
    const results: FileResult[] = [];
    for await (const event of run({ ...given, output, dryRun: false, ...changes }, { signal })) {
      if (event.type === "file") results.push(event);
    }
    return results;
  };
  try {
    const sources = (await resultsOf({ dryRun: true })).filter(({ outputs }) => outputs);
    if (sources.length === 0)
      throw new ThumbsError("BAD_INPUT", `input: expected some images, got none in ${given.input}`);
    // Otherwise the first run would pay for the disk.
    const { root } = resolveInput(inputsOf(given)[0] ?? ".");
    for (const { source } of sources) {
      if (!signal.aborted)
        await finished(createReadStream(join(root, source)).resume()).catch(() => {});
    }

    let serial: { seconds: number; digest: string } | undefined;
    for (const workers of workerCounts(workerCount(given.jobs))) {
      remove(output);
      const start = performance.now();
      const results = await resultsOf({ serial: workers === 0, jobs: workers || 1 });
      const seconds = (performance.now() - start) / 1000;
      if (signal.aborted) return;

      const hash = createHash("sha256");
      for (const path of results
        .flatMap(({ outputs = [] }) => outputs.map((one) => one.path))
        .sort()) {
        hash.update(path).update(readFileSync(join(output, path)));
      }
      const digest = hash.digest("hex");
      serial ??= { seconds, digest };
      const having = (wanted: string): number =>
        results.filter(({ status }) => status === wanted).length;
      const speedUp = serial.seconds / seconds;
      yield {
        type: "bench",
        workers,
        images: having("done"),
        failed: having("failed"),
        seconds,
        imagesPerSecond: having("done") / seconds,
        speedUp,
        efficiency: speedUp / (workers || 1),
        identical: digest === serial.digest,
      };
    }
  } finally {
    remove(output);
  }
}
