/** Declares the commands, their positional arguments and the flags to yargs. */
import yargs, { type Argv } from "yargs";
import type { Option } from "../options/option.ts";
import { FLAG_GROUPS, flagName } from "../options/schema.ts";

/**
 * The commands by name, where `$0` is the default command. `positionals` is in yargs' syntax, and
 * the other fields are text for the help.
 */
export const COMMANDS = {
  $0: {
    positionals: "[paths..]",
    usage: "thumbs <input>... <output> [flags]",
    describe: "Make thumbnails of folders, files or URLs",
  },
  html: {
    positionals: "[site]",
    usage: "thumbs html <site>",
    describe: "Make the pictures of a built site lighter",
    example: "thumbs html dist --sizes '(max-width: 800px) 100vw, 800px'",
  },
  crawl: {
    positionals: "[url] [output]",
    usage: "thumbs crawl <url> <output>",
    describe: "Make thumbnails of every picture on a site",
    example: "thumbs crawl https://example.com/ pictures --gallery",
  },
  bench: {
    positionals: "[input]",
    usage: "thumbs bench <input>",
    describe: "Compare serial with concurrent timings",
    example: "thumbs bench ./imgs -s 800",
  },
  worker: {
    positionals: "",
    usage: "thumbs worker --queue <redis-url>",
    describe: "Render jobs from a queue",
    example: "thumbs worker --queue redis://localhost --input-root in --output-root out",
  },
  completion: {
    positionals: "",
    usage: "thumbs completion",
    describe: "Print a completion script for bash or zsh",
    example: "source <(thumbs completion)",
  },
} as const;

export type CommandName = Exclude<keyof typeof COMMANDS, "$0">;
export type HelpTopic = CommandName | "all";

export type Flag = Pick<Option, "arity" | "short" | "describe" | "default" | "whenUnset"> & {
  key: string;
  group: string;
};

const GENERAL = {
  config: {
    arity: "one",
    describe: "Read options from this file. With --no-config, no config file is read.",
  },
  help: { arity: "switch", short: "h", describe: "Show the help. --help all lists every flag." },
  version: { arity: "switch", describe: "Show the version." },
} as const;

export const FLAGS = new Map<string, Flag>(
  Object.entries({ ...FLAG_GROUPS, General: GENERAL }).flatMap(([group, options]) =>
    Object.entries(options).map(([key, flag]) => [flagName(key), { ...flag, key, group }] as const),
  ),
);

/**
 * Returns a yargs parser for `args` that knows every command and flag. It leaves every value as
 * text for the option schema to parse, since yargs would turn `200x200` into NaN.
 */
export function declare(args: string[]): Argv {
  const cli = yargs(args)
    .scriptName("thumbs")
    .locale("en")
    .help(false)
    .version(false)
    .exitProcess(false)
    // Line wrapping is turned off for speed. yargs formats its help text whenever a command runs,
    // and wrapping makes that several times slower.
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
    // A digit is not declared as an alias, since yargs would read -0 as a number.
    cli.option(name, { ...kind, ...(short && !/\d/.test(short) && { alias: short }) });
  }
  for (const [name, { positionals, describe }] of Object.entries(COMMANDS)) {
    cli.command(`${name} ${positionals}`.trim(), describe, (command) => {
      for (const positional of positionals.match(/\w+/g) ?? [])
        command.positional(positional, { type: "string" });
    });
  }
  return cli;
}
