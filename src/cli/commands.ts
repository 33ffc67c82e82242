/** The command line, as yargs is told of it: commands, positionals and options. */
import yargs, { type Argv } from "yargs";
import type { Option } from "../options/option.ts";
import { FLAG_GROUPS, flagName } from "../options/schema.ts";

/** Each command's positionals, and what it does. The first is the default. */
export const COMMANDS = {
  $0: ["[paths..]", "Thumbnails of <input>... in <output>"],
  html: ["[site]", "Make the pictures of a built site responsive"],
  crawl: ["[url] [output]", "Thumbnails of every picture on one site"],
  bench: ["[input]", "Serial against concurrent timings"],
  worker: ["", "Take jobs from --queue"],
  completion: ["", "A completion script for bash or zsh"],
} as const;

type Flag = Pick<Option, "arity" | "short" | "describe" | "default"> & {
  key: string;
  group: string;
};

const GENERAL = {
  config: { arity: "one", describe: "Config file; --no-config for none" },
  help: { arity: "switch", short: "h", describe: "Show this help" },
  version: { arity: "switch", describe: "Show the version" },
} as const;

export const FLAGS = new Map<string, Flag>(
  Object.entries({ ...FLAG_GROUPS, General: GENERAL }).flatMap(([group, options]) =>
    Object.entries(options).map(([key, flag]) => [flagName(key), { ...flag, key, group }] as const),
  ),
);

/** Every value stays text, for the schema to read: yargs would take `200x200` for NaN. */
export function declare(args: string[]): Argv {
  const cli = yargs(args)
    .scriptName("thumbs")
    .locale("en")
    .help(false)
    .version(false)
    .exitProcess(false)
    // yargs lays out its help at every command, which is several times quicker unwrapped.
    .wrap(null)
    .parserConfiguration({
      "camel-case-expansion": false,
      "dot-notation": false,
      "parse-numbers": false,
      "parse-positional-numbers": false,
      "strip-aliased": true,
    });
  for (const [name, { arity, short }] of FLAGS) {
    const kind = arity === "switch" ? { boolean: true } : { string: true, nargs: 1 };
    // yargs takes -0 for a number.
    cli.option(name, { ...kind, ...(short && !/\d/.test(short) && { alias: short }) });
  }
  for (const [name, [usage, describe]] of Object.entries(COMMANDS)) {
    cli.command(`${name} ${usage}`.trim(), describe, (command) => {
      for (const positional of usage.match(/\w+/g) ?? [])
        command.positional(positional, { type: "string" });
    });
  }
  return cli;
}
