/**
 * Which options can be used together. A mode is a kind of run, such as a crawl or a run into one
 * file. Each mode refuses some options and enables others, so that no option is ignored in silence.
 */
import { SCHEME } from "../basics/paths.ts";
import { isBucketUrl } from "../basics/s3-url.ts";
import { isOneFile } from "./destination.ts";
import { OPTIONS, type PRESET_OPTIONS, type Validated } from "./schema.ts";

export type OptionKey = keyof typeof OPTIONS;
export type Command = "html" | "crawl" | "bench" | "worker";

type ModeInput = Validated<typeof OPTIONS> & {
  presets: Validated<typeof PRESET_OPTIONS>[];
  command?: Command;
};

interface Mode {
  /** The option or command that turns the mode on, or else the words that messages use for it. */
  name: OptionKey | (string & {});
  /** Whether the mode is on. By default it is on when the option called `name` is set. */
  isOn?(run: ModeInput): unknown;
  /**
   * The options that can turn the mode on, for a mode whose `name` is not itself an option.
   * `takesOption` uses them to decide which options appear in a command's help.
   */
  turnedOnBy?: OptionKey[];
  /** Options that are accepted only while this mode, or another mode that lists them, is on. */
  enables?: OptionKey[];
  refuses?: OptionKey[];
  /**
   * An option that, when it is also passed, allows the options in `refuses`. This field only adds
   * the option's name to the error message; `isOn` must do the actual check.
   */
  unless?: OptionKey;
  /** The mode refuses every option but these. */
  takesOnly?: OptionKey[];
}

type Words<Text> = Text extends `${infer First} ${infer Rest}` ? First | Words<Rest> : Text;
const keys = <Text extends string>(list: Text) => list.split(" ") as Words<Text>[];
const WATERMARK_SETTINGS = keys("watermarkPosition watermarkSize watermarkOpacity");
const REPORTS = keys("manifest gallery");
const inputsOf = ({ input = [] }: ModeInput): string[] => [input].flat();
const hasUrl = (run: ModeInput): boolean =>
  inputsOf(run).some((input) => /^https?:\/\//i.test(input));

const MODES: Mode[] = [
  {
    name: "html",
    isOn: ({ command }) => command === "html",
    enables: keys("sizes baseUrl"),
    refuses: [
      ...REPORTS,
      ...keys("watch shard fromList crawl tar dedupe keepTimes video pdf placeholder"),
      ...keys("density svg minRating since until inputId"),
    ],
  },
  {
    name: "bench",
    isOn: ({ command }) => command === "bench",
    refuses: [...REPORTS, ...keys("watch prune dryRun stateDir keepTimes tar serial rate queue")],
  },
  {
    name: "worker",
    isOn: ({ command }) => command === "worker",
    takesOnly: keys("queue queueName inputRoot outputRoot jobs quiet verbose"),
  },
  {
    name: "one file as the output",
    isOn: ({ output, command }) => !command && output !== undefined && isOneFile(output),
    refuses: [
      ...REPORTS,
      ...keys("crawl fromList include exclude name watch prune stateDir tar dedupe shard queue"),
      ...keys("density svg inputId"),
    ],
  },
  {
    name: "standard output (-) as the output",
    isOn: ({ output }) => output === "-",
    refuses: keys("json keepTimes"),
  },
  {
    name: "a bucket",
    isOn: (run) => [...inputsOf(run), run.output ?? ""].some(isBucketUrl),
    refuses: keys("watch queue"),
  },
  {
    name: "a bucket as the output",
    isOn: ({ output = "" }) => isBucketUrl(output),
    refuses: ["keepTimes"],
  },
  {
    name: "a URL as the input",
    isOn: (run) => inputsOf(run).some((input) => SCHEME.test(input)),
    refuses: ["watch"],
  },
  {
    name: "a URL to fetch",
    isOn: (run) => run.crawl || run.fromList || hasUrl(run),
    turnedOnBy: keys("crawl fromList"),
    enables: keys("allowHost connections hostConnections header retries revalidate maxBytes"),
  },
  {
    name: "crawl",
    enables: keys("depth maxPages savePages"),
    refuses: keys("input fromList watch prune originals"),
  },
  { name: "fromList", enables: keys("null urlColumn captionColumn"), refuses: ["watch"] },
  {
    name: "fromList",
    isOn: ({ fromList, tar }) => fromList && !tar,
    refuses: ["prune"],
    unless: "tar",
  },
  {
    name: "tar",
    enables: ["takeOptedOut"],
    refuses: [...REPORTS, ...keys("crawl watch placeholder name revalidate keepTimes density svg")],
  },
  { name: "watch", refuses: keys("dryRun shard") },
  { name: "manifest", enables: ["baseUrl"] },
  { name: "gallery", enables: keys("title sort originals") },
  {
    name: "watermark",
    isOn: ({ presets }) =>
      presets.some(({ watermark, watermarkText }) => watermark || watermarkText),
    enables: WATERMARK_SETTINGS,
  },
  { name: "watermarkText", enables: WATERMARK_SETTINGS },
  { name: "queue", enables: keys("queueName inputRoot outputRoot"), refuses: ["serial"] },
  { name: "serial", refuses: ["jobs"] },
];

const ADVICE: Partial<Record<OptionKey, string>> = {
  maxBytes: "to limit the size of outputs, use --max-output",
};

export interface Misfit {
  key: OptionKey;
  /** The mode that refuses the option. It is undefined if the option needs a mode that is off. */
  refusedBy?: string;
  message: string;
}

const isRefusedBy = ({ refuses, takesOnly }: Mode, key: OptionKey): boolean =>
  Boolean(refuses?.includes(key)) || takesOnly?.includes(key) === false;

/**
 * Whether any run of this command can use the option. The command's help lists only such options.
 */
export function takesOption(command: Command, key: OptionKey): boolean {
  const own = MODES.find(({ name }) => name === command) as Mode;
  // The `crawl` option is set by the `crawl` command, and by no other command.
  if (key === "crawl") return command === "crawl";
  const clashes = MODES.some(
    (mode) => mode.name === key && isRefusedBy(mode, command as OptionKey),
  );
  if (isRefusedBy(own, key) || clashes) return false;
  const canBeOn = (mode: Mode): boolean =>
    mode === own ||
    (mode.turnedOnBy ?? [mode.name]).some(
      (name) => name in OPTIONS && takesOption(command, name as OptionKey),
    );
  const needed = MODES.filter(({ enables }) => enables?.includes(key));
  return needed.length === 0 || needed.some(canBeOn);
}

/** Lists those of the `given` options that the run cannot honour, each with a message. */
export function misfitsOf(
  run: ModeInput,
  given: OptionKey[],
  spell: (key: string) => string,
): Misfit[] {
  const nameOf = ({ name }: Mode): string =>
    ["html", "bench", "worker"].includes(name)
      ? `thumbs ${name}`
      : name in OPTIONS
        ? spell(name)
        : name;
  const on = MODES.filter((mode) => (mode.isOn ? mode.isOn(run) : run[mode.name as OptionKey]));
  return given.flatMap((key): Misfit[] => {
    const refuser = on.find((mode) => isRefusedBy(mode, key));
    if (refuser)
      return [
        {
          key,
          refusedBy: refuser.name,
          message: `${spell(key)} cannot be used with ${nameOf(refuser)}${refuser.unless ? `, unless you also pass ${spell(refuser.unless)}` : ""}`,
        },
      ];
    const needed = MODES.filter(({ enables }) => enables?.includes(key));
    if (needed.length === 0 || needed.some((mode) => on.includes(mode))) return [];
    const advice = ADVICE[key] ? `; ${ADVICE[key]}` : "";
    return [{ key, message: `${spell(key)} needs ${needed.map(nameOf).join(" or ")}${advice}` }];
  });
}
