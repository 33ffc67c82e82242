/** Help and shell completion, both drawn by yargs. */
import yargs, { type Argv } from "yargs";
import { COMMANDS, declare, FLAGS } from "./commands.ts";

const USAGE = `Makes thumbnails of every picture in a folder, on all cores.

thumbs <input>... <output>          folders, files, quoted globs or URLs
thumbs a.jpg small.webp             one file to one; - for stdin or stdout
thumbs --from-list <file> <output>  paths or URLs, as lines or a table
thumbs html <site>                  make a built site's pictures responsive
thumbs crawl <url> <output>         every picture of one site
thumbs bench <input>                serial against concurrent timings
thumbs worker --queue <redis-url>   take jobs from a queue
thumbs completion                   a completion script for bash or zsh`;

const MOST_USED = ["size", "format", "quality", "fit", "gallery", "watermark", "prune", "dry-run"];

const EXAMPLES = `Examples:
thumbs ./imgs ./thumb_imgs
thumbs photos proofs -s 256,1600 --watermark logo.png --gallery
thumbs art public/img -s 400x,800x,1600x -f avif,webp,jpeg --manifest
thumbs --from-list captions.csv shards --tar 10000 --dedupe

Exit codes: 0 all went well, 1 some image failed, 2 the run could not start,
130 and 143 stopped by a signal.`;

/** Without types, which yargs would print after every line. */
export function helpText(): Promise<string> {
  const cli: Argv = yargs([]).scriptName("thumbs").help(false).version(false).locale("en");
  for (const name of new Set([...MOST_USED, ...FLAGS.keys()])) {
    const { short = "", default: usual, describe, group } = FLAGS.get(name) ?? {};
    const shown = usual && !Array.isArray(usual) ? ` (${usual})` : "";
    // yargs would print a digit as a long option.
    const isDigit = /\d/.test(short);
    cli.option(name, {
      group: MOST_USED.includes(name) ? "Most used:" : `${group}:`,
      describe: `${describe}${shown}${isDigit ? `; also -${short}` : ""}`,
      ...(short && !isDigit && { alias: short }),
    });
  }
  return cli.usage(USAGE).epilogue(EXAMPLES).wrap(80).getHelp();
}

/** Prints the completion script, or the candidates that the script asks for. */
export async function complete(args: string[]): Promise<void> {
  const cli = declare(args).completion("completion", false);
  const word = args.at(-1) ?? "";
  const isCommand = word !== "" && Object.keys(COMMANDS).some((name) => name.startsWith(word));
  // With no candidates, the shell offers file names, which is what most arguments are.
  if (args[0] === "completion") cli.showCompletionScript();
  else if (word.startsWith("-") || isCommand) await cli.parseAsync();
}
