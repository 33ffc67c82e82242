/**
 * Puts a run together from its settings: the input, the executor that renders, and the sink that
 * stores the outputs.
 */
import { setMaxListeners } from "node:events";
import { ThumbsError } from "../basics/errors.ts";
import { canonicalPath } from "../basics/files.ts";
import type { Executor } from "../executors/executor.ts";
import { chooseExecutor } from "../executors/route.ts";
import { inputsOf, type Settings } from "../options/settings.ts";
import { kindByName } from "../plan/input-formats.ts";
import { selectionOf } from "../plan/select.ts";
import type { RunEvent } from "../report/results.ts";
import { sinkNeeds } from "../sinks/needs.ts";
import { addNote } from "../sinks/sink.ts";
import { chooseInputs, type Inputs } from "../sources/choose.ts";
import { Kinds } from "../sources/kinds.ts";
import type { Input } from "../sources/source.ts";
import { openSavedPages, type SavedPages } from "../store/saved-pages.ts";
import { emptySummary } from "./counter.ts";
import { Dedupe } from "./dedupe.ts";
import type { RunHooks } from "./hooks.ts";
import { measure } from "./measure.ts";
import { openOutput } from "./output.ts";
import { type Pipeline, pipeline } from "./pipeline.ts";
import { produce } from "./produce.ts";
import { Renderer } from "./renderer.ts";
import { WatchMemory } from "./watch-memory.ts";

/**
 * Yields each source's result as it finishes, and a summary after each pass over the input. Only a
 * run with `watch` has more than one pass. A caller can pass its own executor as `lent`, to keep
 * the workers alive between runs. The caller must then close that executor.
 */
export async function* run(
  given: Settings,
  hooks: RunHooks = {},
  lent?: Executor,
): AsyncGenerator<RunEvent> {
  const { output } = given;
  if (output === undefined)
    throw new ThumbsError("BAD_OPTION", "output: expected a folder, got nothing");
  const named = inputsOf(given);
  const settings = {
    ...given,
    output,
    select: selectionOf(given),
    pdf: given.pdf || named.some((one) => kindByName(one) === "document"),
  };
  if (settings.video) (await import("../basics/ffmpeg-path.ts")).requireFfmpeg();
  const stop = new AbortController();
  const { signal } = stop;
  const abort = (): void => stop.abort();
  setMaxListeners(0, signal);
  if (hooks.signal?.aborted) abort();
  hooks.signal?.addEventListener("abort", abort);
  const kinds = new Kinds(given, hooks.onPassOver);
  const watch = settings.watch ? new WatchMemory() : undefined;
  let executor = lent;

  async function* pass(input: Input, inputs: Inputs, startedAt: number): AsyncGenerator<RunEvent> {
    const rendersAll = settings.force && !watch?.hasPassed;
    // After its first pass, a watch does not report up-to-date sources, so their details (such as
    // captions) need not be read.
    const showsDetails = hooks.showsDetails !== false && !watch?.hasPassed;
    const { sink, scratch, suspects, notes, begin, close } = await openOutput(input, inputs, {
      ...settings,
      rendersAll,
      showsDetails,
    });
    const summary = emptySummary();
    try {
      const roots = { input: inputs.root, output: canonicalPath(settings.output) };
      executor ??= await chooseExecutor(settings, roots, sink.total, hooks.onNotice);
      const renderer = new Renderer({
        executor,
        options: settings,
        scratch,
        signal,
        watch,
        suspects,
      });
      const { dryRun, retries } = settings;
      const inFlight = (): number => (executor as Executor).capacity + (input.lookahead?.() ?? 0);
      const parts: Pipeline = {
        ...{ input, sink, stop, signal, renderer, scratch, dryRun, retries, inFlight },
        needsDigest: settings.dedupe || sink.needsDigest === true,
        onProgress: hooks.onProgress,
      };
      if (settings.dedupe) {
        const inTurn = (await import("p-limit")).default(executor.capacity);
        parts.dedupe = new Dedupe(sink, scratch, (slot) => inTurn(produce, slot, parts));
      }
      await begin();
      hooks.onStart?.(sink.total);
      yield* pipeline(parts, summary);
      addNote(summary, ...renderer.advice, ...notes);
    } finally {
      await close();
    }
    if (input.notes?.length) summary.notes = [...input.notes, ...(summary.notes ?? [])];
    summary.seconds = Math.round(performance.now() - startedAt) / 1000;
    yield { ...summary, ...kinds.takeCounts() };
  }

  let savedPages: SavedPages | undefined;
  try {
    if (settings.savePages && !settings.dryRun)
      savedPages = await openSavedPages(settings.savePages, { ...settings, measure });
    const inputs = await chooseInputs(
      {
        ...settings,
        inputs: named,
        output: canonicalPath(output),
        kinds,
        notify: hooks.onNotice,
        ...sinkNeeds(settings),
        ...(savedPages && { savedPages }),
      },
      signal,
    );
    for await (const list of inputs.passes) {
      const startedAt = performance.now();
      const input = await list();
      if (input)
        yield* watch?.news(pass(input, inputs, startedAt)) ?? pass(input, inputs, startedAt);
    }
  } finally {
    hooks.signal?.removeEventListener("abort", abort);
    abort();
    await savedPages?.close();
    if (!lent) await executor?.close();
  }
}
