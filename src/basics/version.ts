import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { ThumbsError } from "./errors.ts";

/** Raise this number when a change alters every output's bytes. All outputs are then made again. */
const PIPELINE = 2;
/**
 * Raise this number after fixing a bug that wrote wrong metadata. Outputs with metadata are then
 * made again.
 */
export const METADATA_VERSION = 2;

/**
 * Raise this version after fixing a bug in trimming, or in watermarks on padded pictures. Only the
 * outputs that use those features are then made again.
 */
export const EDIT_VERSION = "e2";
/** Raise a format's number when its encoder has changed. Only that format's outputs are made again. */
export const ENCODER_VERSIONS: Partial<Record<string, number>> = { png: 1, webp: 1, gif: 1 };

/**
 * Returns an installed package's version. It reads package.json from disk, since the package may
 * not export that file, and loading the package would slow a rerun that has nothing to do.
 */
export function versionOf(name: string): string {
  try {
    const require = createRequire(import.meta.url);
    // Yarn's Plug'n'Play has no node_modules to look in, so its API is asked for the file's path.
    const files: string[] = process.versions.pnp
      ? [require("pnpapi").resolveToUnqualified(`${name}/package.json`, import.meta.filename)]
      : (require.resolve.paths(name) ?? []).map((folder) => join(folder, name, "package.json"));
    return JSON.parse(readFileSync(files.find(existsSync) ?? name, "utf8")).version;
  } catch {
    const advice = "install it again, and if you use a bundler, leave batch-thumbs external";
    throw new ThumbsError("BAD_INSTALL", `batch-thumbs cannot find the package ${name}; ${advice}`);
  }
}

/**
 * Returns the versions of our pipeline and of sharp as one string. When that string changes,
 * existing outputs are made again.
 */
export const rendererVersion = (): string => `${PIPELINE}/sharp ${versionOf("sharp")}`;

export const packageVersion = (): string =>
  createRequire(import.meta.url)("batch-thumbs/package.json").version;
