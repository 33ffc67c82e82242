import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

/** Raise this with any change that alters the bytes of every decoder's outputs. */
const PIPELINE = 2;
/** Raise this when the metadata that earlier outputs hold can be wrong. */
export const METADATA_VERSION = 2;

/** Raise a format's number when its encoder has changed. Only that format's outputs are made again. */
export const ENCODER_VERSIONS: Partial<Record<string, number>> = { png: 1, webp: 1, gif: 1 };

const require = createRequire(import.meta.url);

/** From its package.json, which it may not export: loading the library would slow an idle rerun. */
export function versionOf(name: string): string {
  // Yarn's Plug'n'Play has no node_modules to look in, and has its own way to ask.
  const files: string[] = process.versions.pnp
    ? [require("pnpapi").resolveToUnqualified(`${name}/package.json`, import.meta.filename)]
    : (require.resolve.paths(name) ?? []).map((folder) => join(folder, name, "package.json"));
  return JSON.parse(readFileSync(files.find(existsSync) ?? name, "utf8")).version;
}

/** Outputs made by another renderer are not fresh. */
export const rendererVersion = (): string => `${PIPELINE}/sharp ${versionOf("sharp")}`;

export const packageVersion = (): string => require("batch-thumbs/package.json").version;
