/** From the command line to a command and its options, still as text. */
import type { Config } from "../options/schema.ts";
import { badOption, unknownOption } from "../options/settings.ts";
import { type COMMANDS, declare, FLAGS } from "./commands.ts";

export interface Invocation {
  command?: Exclude<keyof typeof COMMANDS, "$0"> | "help" | "version";
  flags: Config;
  /** `false` for --no-config. */
  configFile?: string | false;
}

/** yargs loses a lone dash and what follows `--`, so they pass behind a NUL, which no argument has. */
const shield = (text: string): string => `\0${text}`;
const unshield = (value: unknown): unknown =>
  Array.isArray(value)
    ? value.map(unshield)
    : typeof value === "string"
      ? value.replace("\0", "")
      : value;

const dashed = (name: string): string => `${name.length > 1 ? "--" : "-"}${name}`;

/** Puts yargs' complaints in the shape of our own. */
function refuse(message: string): never {
  const [, kind, name = ""] = /^(.*?)s?: (.*?)(, |$)/s.exec(message) ?? [];
  if (kind === "Unknown argument") throw unknownOption(dashed(name), [...FLAGS.keys()].map(dashed));
  if (kind === "Unknown command")
    throw badOption(`expected no more arguments, got ${unshield(name)}`);
  throw badOption(`${dashed(name)}: expected a value, got nothing`);
}

export function parseArguments(args: string[]): Invocation {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  // yargs would take --force=yes for false.
  const spelledOut: Record<string, string> = {};
  const prepared = args.slice(0, end).flatMap((arg) => {
    const [, name, value] = /^--([\w-]+)=(.*)$/s.exec(arg) ?? [];
    if (FLAGS.get(name)?.arity === "switch") spelledOut[name] = value;
    else return arg === "-0" ? "--null" : arg === "-" ? shield(arg) : arg;
    return [];
  });
  const parsed = declare([...prepared, ...args.slice(end + 1).map(shield)])
    .strictOptions()
    .strictCommands()
    .fail(refuse)
    .parseSync();

  const values: Record<string, unknown> = {};
  for (const [name, value] of Object.entries({ ...parsed, ...spelledOut })) {
    const flag = FLAGS.get(name);
    const isLastOfOne = flag && flag.arity !== "many" && Array.isArray(value);
    values[flag?.key ?? name] = unshield(isLastOfOne ? value.at(-1) : value);
  }
  const { _, $0, help, version, config, paths = [], site, url, ...flags } = values;
  if (help || version) return { command: help ? "help" : "version", flags: {} };
  const command = parsed._[0] as Invocation["command"];
  if (command === "crawl" && url === undefined)
    throw badOption("crawl: expected a URL, got nothing");
  const places = {
    ...placesOf(paths as string[], "fromList" in flags),
    ...(site !== undefined && { input: site }),
    ...(url !== undefined && { crawl: url }),
  };
  return {
    command,
    flags: { ...flags, ...places } as Config,
    configFile: config as Invocation["configFile"],
  };
}

/** The last of several paths is the output. One alone is the input, unless there is a list. */
function placesOf(paths: string[], hasList: boolean): Config {
  if (paths.length < 2)
    return paths.length === 0 ? {} : { [hasList ? "output" : "input"]: paths[0] };
  return { input: paths.length > 2 ? paths.slice(0, -1) : paths[0], output: paths.at(-1) };
}
