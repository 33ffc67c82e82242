/** Parses the command line into a command and its options. The values are not validated here. */

import { unknownOption } from "../options/guesses.ts";
import type { Config } from "../options/schema.ts";
import { asFlag, badOption } from "../options/settings.ts";
import { COMMANDS, type CommandName, declare, FLAGS, type HelpTopic } from "./commands.ts";

export interface Invocation {
  command?: CommandName | "help" | "version";
  /** The page that the `help` command shows. Without it, the short help is shown. */
  topic?: HelpTopic;
  flags: Config;
  /** The value of `--config`, or `false` for `--no-config`. */
  configFile?: string | false;
}

/**
 * Puts a NUL before an argument so that yargs keeps it as plain text. Otherwise yargs drops a lone
 * `-` and all that follows `--`. No real argument has a NUL, so `unshield` can safely remove it.
 */
const shield = (text: string): string => `\0${text}`;
const unshield = (value: unknown): unknown =>
  Array.isArray(value)
    ? value.map(unshield)
    : typeof value === "string"
      ? value.replace("\0", "")
      : value;

const dashed = (name: string): string => `${name.length > 1 ? "--" : "-"}${name}`;

const asTopic = (word = ""): HelpTopic | undefined =>
  word === "all" || (word !== "$0" && Object.hasOwn(COMMANDS, word))
    ? (word as HelpTopic)
    : undefined;

/**
 * Throws one of yargs' error messages as a `BAD_OPTION` error, reworded to match our own messages.
 */
function refuse(message: string): never {
  const [, kind, name = ""] = /^(.*?)s?: (.*?)(, |$)/s.exec(message) ?? [];
  if (kind === "Unknown argument")
    throw unknownOption(dashed(name), [...FLAGS.keys()].map(dashed), asFlag);
  if (kind === "Unknown command")
    throw badOption(`expected no more arguments, got ${unshield(name)}`);
  throw badOption(`${dashed(name)}: expected a value, got nothing`);
}

export function parseArguments(args: string[]): Invocation {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  // Switches that are given a value, such as `--force=yes`, are collected here and not passed to
  // yargs, which would read `yes` as false.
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
  const command = parsed._[0] as CommandName | undefined;
  const [first, second, third] = paths as string[];
  if (help) return { command: "help", topic: command ?? asTopic(first), flags: {} };
  // `thumbs help` and `thumbs help <topic>` show the help. With any other arguments after it,
  // `help` is the name of a folder.
  if (args[0] === "help" && first === "help" && (!second || (asTopic(second) && !third)))
    return { command: "help", topic: asTopic(second), flags: {} };
  if (version) return { command: "version", flags: {} };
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

/**
 * Turns the positional paths into the `input` and `output` options. The last of several paths is
 * the output. A single path is the input or, with `--from-list`, the output.
 */
function placesOf(paths: string[], hasList: boolean): Config {
  if (paths.length < 2)
    return paths.length === 0 ? {} : { [hasList ? "output" : "input"]: paths[0] };
  return { input: paths.length > 2 ? paths.slice(0, -1) : paths[0], output: paths.at(-1) };
}
