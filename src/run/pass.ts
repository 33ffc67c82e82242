/** The whole job, once: plan → acquire → drop the fresh → render → commit → count → finish. */
import { asCompleted } from "../basics/as-completed.ts";
import type { FileResult } from "../report/results.ts";
import type { Batch, Source } from "../sources/source.ts";
import { OutputFolder } from "../store/folder.ts";
import { Store } from "../store/store.ts";
import { Dedupe } from "./dedupe.ts";
import { Finishing } from "./finishing.ts";
import { framed, type Pass, type Run, stopsRun } from "./frame.ts";
import { readLogos } from "./logos.ts";
import { type Planned, planBatch } from "./planning.ts";
import { processSource } from "./process.ts";
import { Renderer } from "./renderer.ts";

export async function pass(batch: Batch, run: Run, startedAt: number): ReturnType<Pass> {
  const { settings, roots, hooks, stop } = run;
  const { signal } = stop;
  const store = new Store(new OutputFolder(roots.output), roots.input, settings);
  const logos = await readLogos(settings.presets, store.journal.folder);
  const planned = await planBatch(batch, run, logos.presets, store);
  const finishing = new Finishing(batch, run, store);
  const total = Array.isArray(planned) ? planned.length : undefined;
  const executor = await run.executor(total);
  const renderer = new Renderer(run, store, executor);
  const rendersAll = settings.force && !run.watch?.hasPassed;
  const context = { settings, store, signal, renderer, rendersAll };
  const dedupe = settings.dedupe ? new Dedupe() : undefined;

  async function work(one: Planned): Promise<FileResult | undefined> {
    const process = (acquire?: Source["acquire"]): Promise<FileResult> =>
      processSource(one, context, acquire);
    const result = stopsRun(await (dedupe?.inTurn(one.source, process) ?? process()), stop);
    if (one.source.columns) result.columns = one.source.columns;
    if (result.status === "failed" && !signal.aborted && batch.postpones?.(one.source))
      return undefined;
    finishing.take(result);
    return result;
  }

  return framed(
    { store, batch, hooks, signal, startedAt, total },
    () => {
      if (!settings.dryRun) logos.copyTo(store.scratchPath);
      const inFlight = (): number => executor.capacity + (batch.lookahead?.() ?? 0);
      return asCompleted(planned, inFlight, work, stop);
    },
    (summary) => finishing.finish(summary, renderer.advice),
  );
}
