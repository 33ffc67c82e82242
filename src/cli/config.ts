import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { reasonOf } from "../basics/errors.ts";
import { SCHEME } from "../basics/paths.ts";
import type { Option } from "../options/option.ts";
import { PICTURE_OPTIONS } from "../options/picture.ts";
import { type Config, OPTIONS } from "../options/schema.ts";
import { badOption, checkValues, overridden, type Settings } from "../options/settings.ts";
import { printable, say } from "./terminal.ts";

const USUAL_NAMES = ["thumbs.config.json", "thumbs.config.js", "thumbs.config.mjs"];

const sourceOf = (flags: Config): unknown => flags.input ?? flags.crawl ?? flags.fromList;

/** Returns the config file's options with their paths made absolute, or {} if there is no file. */
export async function loadConfig(
  named: string | false | undefined,
  flags: Config,
  isForSite: boolean,
): Promise<Config> {
  // `thumbs html` reads a config file only if `--config` names it, since a size that was meant for
  // thumbnails would shrink every picture of the site.
  if (named === false || (isForSite && named === undefined)) return {};
  const [file, another] =
    named === undefined ? USUAL_NAMES.filter((name) => existsSync(name)) : [named];
  if (file === undefined) return {};
  if (another)
    throw badOption(`expected one config file, got ${file} and ${another}; choose with --config`);

  // If the command line names an input but has no `--config`, the user may be in someone else's
  // folder and not know that a config file is there. In that case the config file is refused if it
  // is a script, or if it sets a risky option such as `prune`.
  const isUnasked = named === undefined && sourceOf(flags) !== undefined;
  const refuse = (what: string): never => {
    throw badOption(
      `found ${file}, which ${what}; pass --config ${file} to use it, or --no-config`,
    );
  };
  const isJson = /\.json$/i.test(file);
  if (isUnasked && !isJson) refuse("is a script");
  const { config, settings } = await read(file, isJson);
  const risk = isUnasked && riskOf(settings);
  if (risk) refuse(`sets ${risk}`);
  say(`Using ${printable(file)}.`);

  const presets = Object.entries(config.presets ?? {}).map(([name, preset]) => [
    name,
    withPathsFrom(file, preset),
  ]);
  return { ...withPathsFrom(file, config), presets: Object.fromEntries(presets) };
}

async function read(
  file: string,
  isJson: boolean,
): Promise<{ config: Config; settings: Settings }> {
  try {
    // TextDecoder drops the byte order mark that some editors write.
    const text = new TextDecoder().decode(readFileSync(file));
    if (text.includes("\0"))
      throw new Error("it is UTF-16, as PowerShell's > writes; save it as UTF-8");
    const config = isJson
      ? JSON.parse(text)
      : (await import(pathToFileURL(resolve(file)).href)).default;
    if (config === undefined) throw new Error("expected a default export");
    return { config, settings: checkValues(config, (key) => key) };
  } catch (error) {
    // A JSON syntax error quotes the text around the mistake. The quote is removed, since it may
    // hold a password.
    const reason = reasonOf(error).replace(/, (\.\.\.)?".*is not valid JSON$/s, ": not valid JSON");
    throw badOption(`${file}: ${reason}`);
  }
}

function riskOf(settings: Settings): string | undefined {
  if ([settings, ...settings.presets].some(({ metadata }) => metadata === "all"))
    return 'metadata: "all"';
  return (["force", "prune", "originals", "inputId"] as const).find((key) => settings[key]);
}

function withPathsFrom(file: string, options: object): Config {
  const located = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(located);
    if (typeof value !== "string" || value === "-" || SCHEME.test(value)) return value;
    // The trailing slash is kept, since it marks an output such as `a.jpg/` as a folder.
    return resolve(dirname(file), value) + (value.endsWith("/") ? "/" : "");
  };
  const entries = Object.entries(options).map(([key, value]) => {
    const isPath = (OPTIONS as Record<string, Option>)[key]?.isPath;
    return [key, isPath && (key === "input" || !Array.isArray(value)) ? located(value) : value];
  });
  return Object.fromEntries(entries);
}

/**
 * Merges the flags into the config file's options. A flag overrides the file, including its
 * presets. An input given on the command line replaces the file's `input`, `crawl` and `fromList`.
 * A watermark flag replaces both the file's logo and its watermark text.
 */
export function withFlags(config: Config, flags: Config): Config {
  const noSource =
    sourceOf(flags) === undefined
      ? {}
      : { input: undefined, crawl: undefined, fromList: undefined };
  const picture = Object.fromEntries(
    Object.entries(flags).filter(([key]) => key in PICTURE_OPTIONS),
  );
  const presets = Object.entries(config.presets ?? {}).map(([name, preset]) => [
    name,
    overridden(preset, picture),
  ]);
  return { ...overridden({ ...config, ...noSource }, flags), presets: Object.fromEntries(presets) };
}
