/** One picture to one file or to standard output. There is no journal, so it is always rendered. */
import { createReadStream, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { systemCode, ThumbsError, toFailure, unreadable, writeError } from "../basics/errors.ts";
import { move } from "../basics/move.ts";
import { extensionOf, realPathOf, SCHEME } from "../basics/paths.ts";
import type { Executor } from "../executors/executor.ts";
import { decoderByContent } from "../image/decoders/table.ts";
import type { Rendered } from "../image/job.ts";
import { asFlag, badOption, inputsOf, type Settings } from "../options/settings.ts";
import { formatOfExtension, outputType } from "../plan/extensions.ts";
import { FORMATS, type Format } from "../plan/formats.ts";
import type { Dimensions } from "../plan/geometry.ts";
import { INPUT_FORMATS } from "../plan/input-formats.ts";
import { recipeFor } from "../plan/recipe.ts";
import { cancelled, type FileResult } from "../report/results.ts";
import { resolveInput } from "../sources/local/input.ts";
import type { Batch, Source } from "../sources/source.ts";
import { look } from "../store/folder.ts";
import { inspect, mayReplace } from "../store/inspect.ts";
import { framed, type Pass, type Run } from "./frame.ts";
import { jobFor, sidecarOf } from "./jobs.ts";
import { readLogos } from "./logos.ts";
import { intended, successful, unsuccessful } from "./records.ts";

const NEED_A_FOLDER = [
  "crawl",
  "fromList",
  "watch",
  "prune",
  "manifest",
  "gallery",
  "shard",
  "queue",
  "tar",
] as const;

/** Throws unless the settings come to one output. Gives its format, if that is settled by now. */
function checkSingle(settings: Settings, output: string): Format | undefined {
  const refuse = (why: string): never => {
    const advice = output === "-" ? "" : "; end a folder's name with /";
    throw new ThumbsError("BAD_OUTPUT", `output: ${output} is one picture, but ${why}${advice}`);
  };
  const needy = NEED_A_FOLDER.find((key) => settings[key]);
  if (needy) refuse(`${asFlag(needy)} needs a folder`);
  const inputs = inputsOf(settings);
  if (inputs.length > 1)
    refuse(`there are ${inputs.length} inputs, so the output folder may be missing`);
  const isOneFile = (input: string): unknown =>
    input === "-" || SCHEME.test(input) || resolveInput(input).file;
  if (!inputs.every(isOneFile)) refuse("the input is a folder or a glob");
  const [{ size, format: formats }, another] = settings.presets;
  if (another || size.length > 1 || formats.length > 1) refuse("the options ask for several");
  const asked = formats[0] === "auto" ? undefined : formats[0];
  if (output === "-") {
    if (settings.json) throw badOption("--json cannot be used with - as the output");
    if (process.stdout.isTTY)
      throw badOption("output: - is a terminal; redirect it to a file or a pipe");
    return asked;
  }
  const named = formatOfExtension(extensionOf(output));
  if (!named) refuse(`only these formats are written: ${FORMATS.join(", ")}`);
  if (asked && asked !== named) refuse(`its extension is not that of --format ${asked}`);
  return named;
}

/** Refuses before any source is read. */
export function singlePass(settings: Settings): Pass {
  const format = checkSingle(settings, settings.output ?? "-");
  return (batch, run, startedAt) => makeOne(batch, run, startedAt, format);
}

async function makeOne(
  batch: Batch,
  run: Run,
  startedAt: number,
  format?: Format,
): ReturnType<Pass> {
  const { settings, hooks, stop } = run;
  const { output = "-" } = settings;
  const logos = await readLogos(settings.presets);
  const [preset] = logos.presets;
  const executor = await run.executor(1);
  const scratch = mkdtempSync(join(tmpdir(), "thumbs-"));
  const store = { begin() {}, close: () => rmSync(scratch, { recursive: true, force: true }) };

  async function render(source: Source): Promise<FileResult> {
    const file = await source.acquire(undefined, scratch);
    if (file === "unchanged") return cancelled(source.id);
    const recipe = recipeFor(preset, preset.size[0], format ?? (await formatByContent(file.path)));
    const targets = [{ pattern: output, recipe, key: "" }];
    if (settings.dryRun) return intended(source.id, targets, file.stamp.bytes);
    logos.copyTo(scratch);
    const job = { path: file.path, scratch, recipes: [recipe], sidecar: sidecarOf(source) };
    const made = await executor.run(jobFor(settings, job), stop.signal);
    if (made.kind === "cancelled") return cancelled(source.id);
    if (made.kind === "failed") return unsuccessful(source.id, made.error);

    const from = join(scratch, made.files[0].temporary);
    const writing =
      output === "-"
        ? pipeline(createReadStream(from), process.stdout, { end: false })
        : place(from, source, made, run, executor);
    await writing.catch((error) => {
      if (systemCode(error) !== "EPIPE") throw writeError(error, output);
    });
    const input = { ...made, bytes: file.stamp.bytes };
    const entry = { ...made, source: source.id, path: output, input, output: made.files[0] };
    return successful([entry], { ...settings, status: "done", ms: Math.round(made.ms), targets });
  }

  async function* results(): AsyncGenerator<FileResult> {
    for await (const source of batch.sources) {
      yield await render(source).catch((error) =>
        stop.signal.aborted
          ? cancelled(source.id)
          : unsuccessful(source.id, toFailure(unreadable(error), "UNREADABLE")),
      );
    }
  }
  return framed(
    { store, batch, hooks, signal: stop.signal, startedAt, total: 1 },
    results,
    async () => {},
  );
}

/** What `-f auto` means for a picture that may have no name. */
async function formatByContent(path: string): Promise<Format> {
  const head = await buffer(createReadStream(path, { end: 1 << 16 }));
  const name = decoderByContent(head, path)?.name;
  return outputType(name ? INPUT_FORMATS[name].extensions[0] : "", "auto").format;
}

async function place(
  from: string,
  source: Source,
  made: Rendered,
  run: Run,
  executor: Executor,
): Promise<void> {
  const { settings, stop } = run;
  const { output = "", force } = settings;
  const to = realPathOf(output);
  const found = inspect(to, look(to), undefined, { ...made.files[0], path: from });
  // `thumbs *.jpg --force`, with two photos and the output forgotten, comes here too.
  let isAmongOriginals = false;
  if (force && found === "unknown file" && source.realPath && look(to)?.isFile()) {
    const job = jobFor(settings, { path: to, scratch: dirname(from), recipes: [], minSize: 0 });
    const other = await executor.run(job, stop.signal);
    const isSameKind = extensionOf(to) === extensionOf(source.id);
    isAmongOriginals = other.kind === "rendered" && isOtherPhoto(other, made, isSameKind);
  }
  const isSource = to === source.realPath;
  if (mayReplace(output, { found, isSource, isAmongOriginals, force }) === "adopt") return;
  mkdirSync(dirname(to), { recursive: true });
  move(from, to);
}

/** It was taken at another time; or it has the source's extension, and is no smaller copy of it. */
function isOtherPhoto(other: Rendered, made: Rendered, isSameKind: boolean): boolean {
  const taken = other.details?.taken;
  if (taken && taken !== made.details?.taken) return true;
  const hasShape = ({ width, height }: Dimensions): boolean =>
    Math.abs(other.width * height - other.height * width) <=
    Math.max(width, height, other.width, other.height);
  const isSmaller = other.width < made.width || other.height < made.height;
  return isSameKind && !(isSmaller && [made, made.files[0]].some(hasShape));
}
