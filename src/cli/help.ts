/** The help pages and shell completion. yargs lays out the tables of flags. */
import yargs, { type Argv } from "yargs";
import { type OptionKey, takesOption } from "../options/modes.ts";
import { shownDefault } from "../options/option.ts";
import { flagName } from "../options/schema.ts";
import { COMMANDS, declare, FLAGS, type Flag, type HelpTopic } from "./commands.ts";

const WIDTH = 80;

const INTRODUCTION = `Makes thumbnails of every picture in a folder, on all cores.

Usage: ${COMMANDS.$0.usage}

Examples:
thumbs ./imgs ./thumb_imgs                 thumbnails within 256×256
thumbs photos previews -s 800 --gallery    with a page to browse them
thumbs art img -s 400x,800x -f webp        two widths for a web site
thumbs a.heic a.jpg -s original            convert one file`;

const OTHER_COMMANDS = Object.entries(COMMANDS)
  .slice(1)
  .map(([, { usage, describe }]) => usage.padEnd(35) + describe)
  .join("\n");

const MORE = `Other commands, each with its own --help:
${OTHER_COMMANDS}`;

const EXIT_CODES = `The exit code is 0 if all went well, 1 if an image failed, 2 if the run could
not start, and 130 or 143 if a signal stopped it.`;

const MOST_USED =
  "size format quality fit gallery watermark watermark-text manifest prune force dry-run".split(
    " ",
  );

/** Returns the short help, the help with every flag, or the help of one command. */
export async function helpText(topic?: HelpTopic): Promise<string> {
  const all = [...FLAGS.values()];
  if (topic === "all") return page(INTRODUCTION, all, `${MORE}\n\n${EXIT_CODES}`);
  if (topic === undefined) {
    const flags = MOST_USED.map((name) => ({ ...(FLAGS.get(name) as Flag), group: "Most used" }));
    return page(INTRODUCTION, flags, `${MORE}\n\nthumbs --help all lists every flag.`);
  }
  const { usage, describe, example } = COMMANDS[topic];
  const head = `${describe}.\n\nUsage: ${usage}\n\nExample:\n${example}`;
  if (topic === "completion") return head;
  const flags = all.filter(
    ({ key, group }) => group === "General" || takesOption(topic, key as OptionKey),
  );
  return page(head, topic === "html" ? await asForSite(flags) : flags);
}

/**
 * Adapts the flags for the help of `thumbs html`. That command's defaults replace the usual ones,
 * and `--sizes` and `--base-url` move to the top.
 */
async function asForSite(flags: Flag[]): Promise<Flag[]> {
  const { SITE_DEFAULTS } = await import("../site/rewrite.ts");
  const defaults: Record<string, unknown> = { ...SITE_DEFAULTS, size: "chosen for each picture" };
  const isOwn = ({ key }: Flag): boolean => key === "sizes" || key === "baseUrl";
  return [
    ...flags.filter(isOwn).map((flag) => ({ ...flag, group: "Pages" })),
    ...flags
      .filter((flag) => !isOwn(flag))
      .map((flag) => ({ ...flag, default: defaults[flag.key] ?? flag.default })),
  ];
}

/**
 * Returns a help page that lists `flags` between `head` and `foot`. The flags are declared without
 * their types, because yargs would print the type after every line.
 */
function page(head: string, flags: Flag[], foot = ""): Promise<string> {
  const cli: Argv = yargs([]).scriptName("thumbs").help(false).version(false).locale("en");
  for (const flag of flags) {
    const { key, short = "", describe, group } = flag;
    const usual = shownDefault(flag);
    // yargs would print the alias `-0` as `--0`, so a digit is mentioned in the description
    // instead.
    const isDigit = /\d/.test(short);
    cli.option(flagName(key), {
      group: `${group}:`,
      describe: `${describe}${usual ? ` Default: ${usual}.` : ""}${isDigit ? ` Also -${short}.` : ""}`,
      ...(short && !isDigit && { alias: short }),
    });
  }
  return cli.usage(head).epilogue(foot).wrap(WIDTH).getHelp();
}

/**
 * Prints the shell completion script. When that script calls thumbs to complete a word, prints the
 * possible completions instead.
 */
export async function complete(args: string[]): Promise<void> {
  const cli = declare(args).completion("completion", false);
  const word = args.at(-1) ?? "";
  const isCommand = word !== "" && Object.keys(COMMANDS).some((name) => name.startsWith(word));
  // Candidates are printed only for a flag or a command. For any other word the shell then offers
  // file names, which is what most arguments are.
  if (args[0] === "completion") cli.showCompletionScript();
  else if (word.startsWith("-") || isCommand) await cli.parseAsync();
}
