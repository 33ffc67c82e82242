/** From the command line to a command and its options, still as text. */
import parser from "yargs-parser";
import type { Option } from "../options/option.ts";
import { type Config, FLAG_GROUPS, flagName } from "../options/schema.ts";
import { badOption, unknownOption } from "../options/settings.ts";

export const COMMANDS = ["crawl", "bench", "worker"] as const;

export interface Invocation {
  command?: (typeof COMMANDS)[number] | "completion" | "help" | "version";
  flags: Config;
  /** `false` for --no-config. */
  configFile?: string | false;
}

type Flag = Pick<Option, "arity" | "short" | "describe">;

export const CLI_ONLY: Record<string, Flag> = {
  config: { arity: "one", describe: "Config file; --no-config for none" },
  help: { arity: "switch", short: "h", describe: "Show this help" },
  version: { arity: "switch", describe: "Show the version" },
};

const FLAGS = new Map<string, Flag & { key: string }>(
  [...Object.values(FLAG_GROUPS), CLI_ONLY]
    .flatMap((group) => Object.entries(group))
    .map(([key, flag]) => [flagName(key), { ...flag, key }]),
);

const named = (isSwitch: boolean): string[] =>
  [...FLAGS].filter(([, { arity }]) => (arity === "switch") === isSwitch).map(([name]) => name);

/** yargs' parser alone loads in an eighth of the time, and the rest is needed only for help. */
export function parseArguments(args: string[]): Invocation {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  // The parser would take -0 for a number, and --force=yes for false.
  const spelledOut: Record<string, string> = {};
  const prepared = args.slice(0, end).flatMap((arg) => {
    const [, name, value] = /^--([\w-]+)=(.*)$/s.exec(arg) ?? [];
    if (FLAGS.get(name)?.arity !== "switch") return arg === "-0" ? "--null" : arg;
    spelledOut[name] = value;
    return [];
  });
  const { argv, error } = parser.detailed(prepared, {
    boolean: named(true),
    string: named(false),
    narg: Object.fromEntries(named(false).map((name) => [name, 1])),
    alias: Object.fromEntries(
      [...FLAGS].flatMap(([name, { short }]) => (short ? [[name, short]] : [])),
    ),
    configuration: {
      "camel-case-expansion": false,
      "dot-notation": false,
      "parse-numbers": false,
      "parse-positional-numbers": false,
      "strip-aliased": true,
    },
  });
  if (error) {
    const name = error.message.split(": ").at(-1) ?? "";
    throw badOption(`${name.length > 1 ? "--" : "-"}${name}: expected a value, got nothing`);
  }

  const { _: words, ...given } = { ...argv, ...spelledOut };
  const values: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(given)) {
    const flag = FLAGS.get(name);
    if (!flag)
      throw unknownOption(
        `${name.length > 1 ? "--" : "-"}${name}`,
        [...FLAGS.keys()].map((one) => `--${one}`),
      );
    values[flag.key] = Array.isArray(value) && flag.arity !== "many" ? value.at(-1) : value;
  }
  const { help, version, config, ...flags } = values;
  if (help || version) return { command: help ? "help" : "version", flags: {} };
  if (args.length === 1 && args[0] === "completion") return { command: "completion", flags: {} };

  const command = COMMANDS.find((name) => name === words[0]);
  const positionals = [...words.slice(command ? 1 : 0).map(String), ...args.slice(end + 1)];
  const places = placesOf(command, flags.fromList !== undefined, positionals);
  return {
    command,
    flags: { ...flags, ...places },
    configFile: config as Invocation["configFile"],
  };
}

function placesOf(command: Invocation["command"], hasList: boolean, given: string[]): Config {
  const forFiles = hasList && given.length < 2 ? ["output"] : ["input", "output"];
  const names = command
    ? ({ crawl: ["crawl", "output"], bench: ["input"] }[command as string] ?? [])
    : forFiles;
  if (command === "crawl" && given.length === 0)
    throw badOption("crawl: expected a URL, got nothing");
  if (given.length > names.length) {
    const expected =
      names.length > 0
        ? names.map((name) => `<${name === "crawl" ? "url" : name}>`).join(" ")
        : "no arguments";
    const hint = command ? "" : "; put a glob in quotes, so that the shell leaves it alone";
    throw badOption(
      `expected ${expected}, got ${given.length} ${given.length === 1 ? "argument" : "arguments"}${hint}`,
    );
  }
  return Object.fromEntries(given.map((value, index) => [names[index], value]));
}
