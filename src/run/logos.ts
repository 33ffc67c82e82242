/**
 * Reads and checks each watermark before any work starts, and copies it to the scratch folder,
 * where the workers find it.
 */
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { endsRun, reasonOf, scratchError, ThumbsError } from "../basics/errors.ts";
import { shortHash } from "../basics/hash.ts";
import type { Executor } from "../executors/executor.ts";
import { localExecutor } from "../executors/route.ts";
import { callingThread } from "../executors/serial.ts";
import { badOption } from "../options/settings.ts";
import { logoName } from "../plan/recipe.ts";

interface Marked {
  /** The path of the preset's logo. */
  watermark?: string | false;
  watermarkText?: string | false;
}

export interface Logos<Preset> {
  /**
   * The presets that were passed in. A preset with a watermark now also has a `logo` field, which
   * holds the hash of the watermark's image.
   */
  presets: (Preset & { logo?: string })[];
  /**
   * Writes the logos into the scratch folder. Call it after that folder and the state folder exist,
   * and before the first job.
   */
  copyTo(scratch: string): void;
}

const FORMATS = /^(png|webp|svg|jpeg|gif|avif) /;
const MAX_MEGABYTES = 50;
const LIMITS = { maxPixels: 100e6, timeout: 30 };
/**
 * The name of a file that lists the hashes of the logos that the last run checked. The file is in
 * the state folder, where thumbs keeps its records between runs. The listed logos are not checked
 * again, so a rerun does not have to load sharp for them.
 */
const CHECKED = "checked-logos";
/** The checks that this process has started, by the logo's hash. */
const checks = new Map<string, Promise<void>>();
/**
 * Caches the PNGs of recently drawn watermark texts, since a server passes the same text to
 * `thumbnail()` many times.
 */
const drawings = new Map<string, Buffer>();
const MAX_DRAWINGS = 32;

/**
 * Reads each preset's logo, or draws its watermark text. A logo that has not been checked before is
 * decoded once as a test. That test runs on `executor` if one is given, and otherwise on this
 * thread.
 */
export async function readLogos<Preset extends Marked>(
  presets: Preset[],
  stateFolder?: string,
  executor?: Pick<Executor, "run">,
): Promise<Logos<Preset>> {
  const marked = presets.filter(({ watermark, watermarkText }) => watermark || watermarkText);
  if (marked.length === 0) return { presets, copyTo() {} };

  const record = stateFolder && join(stateFolder, CHECKED);
  const checked = record && existsSync(record) ? readFileSync(record, "latin1") : "";
  const logos = new Map<string, { hash: string; bytes: Buffer }>();
  for (const preset of marked) {
    const { watermark: path, watermarkText: text } = preset;
    if (logos.has(nameOf(preset))) continue;
    try {
      const bytes = path ? readLogo(path) : await drawText(text as string);
      const hash = shortHash(bytes);
      if (path && !checked.includes(hash)) await checkOnce(hash, bytes, executor);
      logos.set(nameOf(preset), { hash, bytes });
    } catch (error) {
      if (error instanceof ThumbsError && endsRun(error)) throw error;
      throw badOption(`cannot use the ${nameOf(preset)}: ${reasonOf(error)}`);
    }
  }
  return {
    presets: presets.map((preset) => ({ ...preset, logo: logos.get(nameOf(preset))?.hash })),
    copyTo(scratch) {
      const hashes = Array.from(logos.values(), ({ hash }) => `${hash}\n`).join("");
      try {
        for (const { hash, bytes } of logos.values())
          writeFileSync(join(scratch, logoName(hash)), bytes);
        if (record && hashes !== checked) writeFileSync(record, hashes);
      } catch (error) {
        throw scratchError(error);
      }
    },
  };
}

/**
 * Describes a preset's watermark, for error messages. The description is also a map key, so that
 * presets with the same watermark share one logo.
 */
const nameOf = ({ watermark, watermarkText }: Marked): string =>
  watermark ? `watermark ${watermark}` : `watermark text ${JSON.stringify(watermarkText)}`;

/**
 * Draws a watermark text as a PNG. This happens here and not in the workers, so that a queue worker
 * does not need the fonts.
 */
async function drawText(text: string): Promise<Buffer> {
  const png =
    drawings.get(text) ?? (await (await import("../image/lettering.ts")).drawLettering(text));
  if (drawings.size >= MAX_DRAWINGS) drawings.clear();
  drawings.set(text, png);
  return png;
}

function readLogo(path: string): Buffer {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats)
    throw new Error(
      "no such file; check its path or, for words in place of a logo, use --watermark-text",
    );
  if (!stats.isFile()) throw new Error("not a regular file; give the path of a picture");
  if (stats.size > MAX_MEGABYTES * 1e6)
    throw new Error(`it is over ${MAX_MEGABYTES} MB; save a smaller copy`);
  return readFileSync(path);
}

function checkOnce(hash: string, bytes: Buffer, executor?: Pick<Executor, "run">): Promise<void> {
  const check = checks.get(hash) ?? checkLogo(bytes, executor);
  checks.set(hash, check);
  check.catch(() => checks.delete(hash));
  return check;
}

/**
 * Throws if a logo cannot be decoded or has an unsupported format. To test the logo, it runs a job
 * that makes only a placeholder (the tiny preview shown while a picture loads). Such a job decodes
 * the whole picture, within `LIMITS`, and writes no file.
 */
async function checkLogo(bytes: Buffer, executor?: Pick<Executor, "run">): Promise<void> {
  if (!executor) {
    const own = localExecutor(callingThread(1), 1);
    return checkLogo(bytes, own).finally(() => own.close());
  }
  const job = { path: "", bytes, scratch: "", recipes: [], placeholder: true, ...LIMITS };
  const outcome = await executor.run(job, new AbortController().signal);
  if (outcome.kind === "failed") throw new ThumbsError(outcome.error.code, outcome.error.message);
  if (outcome.kind === "rendered" && !FORMATS.test(outcome.decoder))
    throw new Error("expected a PNG, WebP or SVG (a JPEG, GIF or AVIF works too); convert it");
}
