/** `thumbnail()` renders one picture into memory, on a pool of threads that all calls share. */
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import pLimit from "p-limit";
import { ThumbsError, temporaryError, unreadable } from "../basics/errors.ts";
import { awakeTimeout } from "../basics/timer.ts";
import { sharedExecutor } from "../executors/route.ts";
import { decoderByContent } from "../image/decoders/table.ts";
import type { Details, Placeholder, Rendered } from "../image/job.ts";
import type { Format } from "../plan/formats.ts";
import type { Dimensions } from "../plan/geometry.ts";
import { formatByName, INPUT_FORMATS } from "../plan/input-formats.ts";
import { type OutputOptions, planner, type Target } from "../plan/targets.ts";
import { mimeTypeOf } from "../report/mime-type.ts";
import { readLogos } from "../run/logos.ts";
import { checkOptions, type ThumbnailOptions, withOptionNames } from "./options.ts";
import { sidecarBeside } from "./sidecar.ts";
import { copyOf, type Located, peek, type ThumbnailSource, toSource } from "./source.ts";
import { Spool, tooLarge } from "./spool.ts";

/** One encoded picture, in one size and one format. */
export interface ThumbnailOutput extends Dimensions {
  /** The encoded picture. */
  data: Buffer;
  /** The format of `data`, such as `webp`. */
  format: Format;
  /** The value for a `Content-Type` header, such as `image/webp`. */
  mimeType: string;
  /** The length of `data`. */
  bytes: number;
  /**
   * The pixel density of this output, such as 2 for twice the requested size. It is present only
   * with the `density` option.
   */
  density?: number;
}

/**
 * The result of `thumbnail()`. `width` and `height` are those of the source, when it is upright.
 */
export interface Thumbnail extends Dimensions, Omit<Details, "colour"> {
  /** The size of the source, in bytes. */
  bytes: number;
  /** Every size in the first format, then in the second, and so on. */
  outputs: ThumbnailOutput[];
  /** What to show while the picture loads. It is present with the `placeholder` option. */
  placeholder?: Placeholder;
}

type Checked = ReturnType<typeof checkOptions>;

/**
 * The most calls that run at once. Further calls wait, without opening their file or reading their
 * stream. Calls with a stream are counted separately, so that slow uploads cannot hold up other
 * sources.
 */
const MAX_ACTIVE_CALLS = 128;
const [streamTurns, otherTurns] = [pLimit(MAX_ACTIVE_CALLS), pLimit(MAX_ACTIVE_CALLS)];

/**
 * Resizes one picture, and returns the outputs in memory. They have the same bytes as the command's
 * files. A Buffer is copied during the call, so you may reuse it at once.
 *
 * Rejects with a {@link ThumbsError}, or with the reason of an aborted `signal`.
 *
 * @example
 * const { outputs } = await thumbnail(request, { size: 256, format: "webp" });
 * response.end(outputs[0].data);
 */
export async function thumbnail(
  source: ThumbnailSource,
  options: ThumbnailOptions = {},
): Promise<Thumbnail> {
  const given = toSource(source);
  const checked = checkOptions(options);
  const isStream = given instanceof Readable;
  // Only a stream can be endless, so the default `maxBytes` applies to streams alone.
  if (!isStream && options.maxBytes == null) checked.maxBytes = Number.POSITIVE_INFINITY;

  // The steps below listen to this controller instead of the caller's signal, so that each call
  // adds just one listener to that signal.
  const stop = new AbortController();
  const { signal } = options;
  const abort = (): void => stop.abort(signal?.reason);
  const stopped = new Promise<never>((_, reject) =>
    stop.signal.addEventListener("abort", () => reject(stop.signal.reason)),
  );
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  try {
    const turns = isStream ? streamTurns : otherTurns;
    return await Promise.race([stopped, turns(make, given, checked, stop)]);
  } catch (error) {
    if (signal?.aborted) throw signal.reason;
    const { code, message } = unreadable(error);
    const isAboutFile = !isStream && !given.bytes && !code.startsWith("BAD_");
    throw new ThumbsError(
      code,
      `${isAboutFile ? `${given.path}: ` : ""}${withOptionNames(message)}`,
    );
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}

/** Reads the source, plans its outputs and renders them. */
async function make(
  given: Located | Readable,
  checked: Checked,
  stop: AbortController,
): Promise<Thumbnail> {
  const { placeholder, video, pdf, minSize, maxPixels, maxBytes, timeout } = checked;
  let scratch = "";
  const folder = async (): Promise<string> => {
    scratch ||= await mkdtemp(join(tmpdir(), "thumbs-")).catch((error) =>
      Promise.reject(temporaryError(error)),
    );
    return scratch;
  };
  const spool = new Spool(folder);
  try {
    const isStream = given instanceof Readable;
    const source = isStream ? await receive(given, spool, checked, stop) : given;
    stop.signal.throwIfAborted();
    const { size, head } = await peek(source);
    if (size > maxBytes) throw tooLarge(maxBytes);
    const sidecar = isStream || source.bytes ? undefined : await sidecarBeside(source.path);

    const executor = sharedExecutor();
    const logos = await readLogos(checked.presets, undefined, executor);
    const [preset] = logos.presets;
    if (preset.logo) logos.copyTo(await folder());
    const targets = targetsFor(preset, source.path, head);

    const limits = { video, pdf, minSize, maxPixels, timeout };
    const job = {
      ...source,
      ...limits,
      scratch,
      recipes: targets.map(({ recipe }) => recipe),
      placeholder,
      sidecar,
      returnsBytes: true,
    };
    const outcome = await executor.run(job, stop.signal, stop.signal);
    if (outcome.kind === "cancelled") throw stop.signal.reason;
    if (outcome.kind === "failed") throw new ThumbsError(outcome.error.code, outcome.error.message);
    return resultOf(outcome, targets, size);
  } finally {
    spool.release();
    if (scratch) await rm(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Reads a stream to its end, and fails if that takes longer than `timeout` seconds. */
async function receive(
  stream: Readable,
  spool: Spool,
  { maxBytes, timeout }: Checked,
  stop: AbortController,
): Promise<Located> {
  const late = new ThumbsError("TIMEOUT", `it did not arrive within the timeout of ${timeout} s`);
  const cancel = awakeTimeout(() => stop.abort(late), timeout * 1000);
  return spool.collect(stream, maxBytes, stop.signal).finally(cancel);
}

/**
 * Plans the outputs as `thumbs()` would for a file of the source's format, which decides what
 * `format: "auto"` means. The format comes from the path's extension, or else from the first bytes
 * of the content. The content is needed because a buffer has no name, and a server often stores an
 * upload without an extension.
 */
function targetsFor(preset: OutputOptions, path: string, head: Buffer): Target[] {
  const format = formatByName(path)?.name ?? decoderByContent(head, path)?.name;
  const name = format ? `source.${INPUT_FORMATS[format].extensions[0]}` : "source";
  return planner([{ ...preset, include: [], exclude: [] }], "", (same) => same)({ name });
}

function resultOf(made: Rendered, targets: Target[], bytes: number): Thumbnail {
  const { width, height, buffers = [], details, placeholder } = made;
  const outputs = buffers.map(({ data, ...size }, index) => {
    const { recipe, density } = targets[index];
    return {
      // Copy the bytes if they are a view into a larger buffer, as they are when they come from a
      // child process. Otherwise `data.buffer` would expose that process's whole message to the
      // caller.
      data: data.length === data.buffer.byteLength ? Buffer.from(data.buffer) : copyOf(data),
      format: recipe.format,
      mimeType: mimeTypeOf(recipe.format),
      ...size,
      bytes: data.length,
      ...(density && { density }),
    };
  });
  return { width, height, bytes, outputs, ...(placeholder && { placeholder }), ...details };
}
