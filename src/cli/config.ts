import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { reasonOf } from "../basics/errors.ts";
import type { Option } from "../options/option.ts";
import { PICTURE_OPTIONS } from "../options/picture.ts";
import { type Config, OPTIONS } from "../options/schema.ts";
import { badOption, checkValues } from "../options/settings.ts";

const USUAL_NAMES = ["thumbs.config.json", "thumbs.config.js", "thumbs.config.mjs"];

/** The config file's options, with its paths made absolute. Empty if there is none. */
export async function loadConfig(named: string | false | undefined): Promise<Config> {
  if (named === false) return {};
  const [file, another] =
    named === undefined ? USUAL_NAMES.filter((name) => existsSync(name)) : [named];
  if (file === undefined) return {};
  if (another)
    throw badOption(`expected one config file, got ${file} and ${another}; choose with --config`);

  let config: Record<string, unknown>;
  try {
    // TextDecoder drops the byte order mark that some editors write.
    const text = new TextDecoder().decode(readFileSync(file));
    config = /\.json$/i.test(file)
      ? JSON.parse(text)
      : (await import(pathToFileURL(resolve(file)).href)).default;
    if (config === undefined) throw new Error("expected a default export");
    checkValues(config, (key) => key);
  } catch (error) {
    // A syntax error quotes the text around it, which may hold a password.
    throw badOption(
      `${file}: ${reasonOf(error).replace(/, (\.\.\.)?".*is not valid JSON$/s, ": not valid JSON")}`,
    );
  }
  const entries = Object.entries(config).map(([key, value]) => {
    const isPath =
      (OPTIONS as Record<string, Option>)[key]?.isPath &&
      typeof value === "string" &&
      value !== "-";
    return [key, isPath ? resolve(dirname(file), value) : value];
  });
  return Object.fromEntries(entries);
}

/** Flags win, over presets too. A source named on the command line replaces the file's. */
export function withFlags(config: Config, flags: Config): Config {
  const namesSource = flags.input ?? flags.crawl ?? flags.fromList;
  const noSource =
    namesSource === undefined ? {} : { input: undefined, crawl: undefined, fromList: undefined };
  const picture = Object.fromEntries(
    Object.entries(flags).filter(([key]) => key in PICTURE_OPTIONS),
  );
  const presets = Object.entries(config.presets ?? {}).map(([name, preset]) => [
    name,
    { ...preset, ...picture },
  ]);
  return { ...config, ...noSource, ...flags, presets: Object.fromEntries(presets) };
}
