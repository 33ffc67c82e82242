/** Help and shell completion, both drawn by yargs from the table of options. */
import yargs, { type Argv } from "yargs";
import type { Option } from "../options/option.ts";
import { FLAG_GROUPS, flagName } from "../options/schema.ts";
import { CLI_ONLY, COMMANDS } from "./flags.ts";

const USAGE = `Makes thumbnails of every image in a folder, on all cores.

thumbs <input> <output>             a folder, one file, or a quoted glob
thumbs --from-list <file> <output>  paths or URLs, one a line; - for stdin
thumbs crawl <url> <output>         every image of one site
thumbs bench <input>                serial against concurrent timings
thumbs worker --queue <redis-url>   take jobs from a queue
thumbs completion                   a completion script for bash or zsh`;

const EXAMPLES = `Examples:
thumbs ./imgs ./thumb_imgs
thumbs photos previews -s 800 --gallery --prune
thumbs art public/img -s 400x,800x,1600x -f avif,webp,jpeg --manifest
thumbs raw train -s 224 --fit cover -f jpeg
find . -name '*.png' -print0 | thumbs --from-list - -0 out

Exit codes: 0 all went well, 1 some image failed, 2 the run could not start,
130 and 143 stopped by a signal.`;

function describeAll(cli: Argv): Argv {
  for (const [group, options] of Object.entries({ ...FLAG_GROUPS, General: CLI_ONLY })) {
    for (const [key, option] of Object.entries<Partial<Option>>(options)) {
      const { short, default: preset } = option;
      const shown = preset && !Array.isArray(preset) ? ` (${preset})` : "";
      // yargs would print a digit as a long option.
      const isDigit = /\d/.test(short ?? "");
      const describe = `${option.describe}${shown}${isDigit ? `; also -${short}` : ""}`;
      cli.option(flagName(key), {
        group: `${group}:`,
        describe,
        ...(short && !isDigit && { alias: short }),
      });
    }
  }
  return cli;
}

const base = (args: string[]): Argv =>
  describeAll(yargs(args).scriptName("thumbs").help(false).version(false).locale("en"));

export const helpText = (): Promise<string> =>
  base([]).usage(USAGE).epilogue(EXAMPLES).wrap(80).getHelp();

/** Prints the completion script, or the candidates that the script asks for. */
export async function complete(args: string[]): Promise<void> {
  const cli = base(args).completion("completion", false);
  // With no candidates, the shell offers file names, which is what most arguments are.
  const word = args.at(-1) ?? "";
  for (const command of COMMANDS) if (word && command.startsWith(word)) cli.command(command, "");
  if (
    args[0] === "completion" ||
    word.startsWith("-") ||
    (word && COMMANDS.some((name) => name.startsWith(word)))
  ) {
    await cli.parseAsync();
  }
}
