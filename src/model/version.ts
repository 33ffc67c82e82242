import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

/** Raise this with any change to src/image/ that alters an output's bytes. */
const PIPELINE = 1;

const require = createRequire(import.meta.url);

/** Read from their package.json files, since loading the libraries would slow an idle rerun. */
const versionOf = (name: string): string =>
  JSON.parse(readFileSync(join(require.resolve(name), "../../package.json"), "utf8")).version;

/** Outputs made by another renderer are not fresh. */
export const rendererVersion = (): string =>
  `${PIPELINE}/sharp ${versionOf("sharp")}/magick ${versionOf("@imagemagick/magick-wasm")}`;

export const packageVersion = (): string => require("batch-thumbs/package.json").version;
