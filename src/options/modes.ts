/** The one table of what each mode accepts. An option that a run cannot honour is refused. */
import { SCHEME } from "../basics/paths.ts";
import { isBucketUrl } from "../basics/s3-url.ts";
import { isOneFile } from "./destination.ts";
import type { Checked, OPTIONS, PRESET_OPTIONS } from "./schema.ts";

export type Key = keyof typeof OPTIONS;
export type Command = "html" | "bench" | "worker";

type Run = Checked<typeof OPTIONS> & {
  presets: Checked<typeof PRESET_OPTIONS>[];
  command?: Command;
};

interface Mode {
  /** The option that turns it on, or what a message calls it. */
  name: Key | (string & {});
  /** Without this, it is on when the option of its name is. */
  isOn?(run: Run): unknown;
  /** Options that mean nothing unless this mode is on, or another that lists them. */
  enables?: Key[];
  refuses?: Key[];
  /** It refuses all but these. */
  takesOnly?: Key[];
}

type Words<Text> = Text extends `${infer First} ${infer Rest}` ? First | Words<Rest> : Text;
const keys = <Text extends string>(list: Text) => list.split(" ") as Words<Text>[];
const REPORTS = keys("manifest gallery");
const inputsOf = ({ input = [] }: Run): string[] => [input].flat();
const hasUrl = (run: Run): boolean => inputsOf(run).some((input) => /^https?:\/\//i.test(input));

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
    name: "- as the output",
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
    enables: keys("allowHost connections hostConnections header retries revalidate maxBytes"),
  },
  {
    name: "crawl",
    enables: keys("depth maxPages savePages"),
    refuses: keys("input fromList watch prune"),
  },
  { name: "fromList", enables: keys("null urlColumn captionColumn"), refuses: ["watch"] },
  {
    name: "a list, except with --tar",
    isOn: ({ fromList, tar }) => fromList && !tar,
    refuses: ["prune"],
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
    enables: keys("watermarkPosition watermarkSize watermarkOpacity"),
  },
  { name: "queue", enables: keys("queueName inputRoot outputRoot"), refuses: ["serial"] },
  { name: "serial", refuses: ["jobs"] },
];

const ADVICE: Partial<Record<Key, string>> = {
  maxBytes: "it limits downloads, and --max-output limits outputs",
};

export interface Misfit {
  key: Key;
  /** The mode that refuses it. There is none if it only lacks one that it needs. */
  refusedBy?: string;
  message: string;
}

/** Those of the `given` options that the run cannot honour. `spell` is for options' names alone. */
export function misfitsOf(run: Run, given: Key[], spell: (key: string) => string): Misfit[] {
  const nameOf = ({ name }: Mode): string => (name in run ? spell(name) : name);
  const on = MODES.filter((mode) => (mode.isOn ? mode.isOn(run) : run[mode.name as Key]));
  return given.flatMap((key): Misfit[] => {
    const refuser = on.find(
      ({ refuses, takesOnly }) => refuses?.includes(key) || takesOnly?.includes(key) === false,
    );
    if (refuser)
      return [
        {
          key,
          refusedBy: refuser.name,
          message: `${nameOf(refuser)} cannot be used with ${spell(key)}`,
        },
      ];
    const needed = MODES.filter(({ enables }) => enables?.includes(key));
    if (needed.length === 0 || needed.some((mode) => on.includes(mode))) return [];
    const advice = ADVICE[key] ? `; ${ADVICE[key]}` : "";
    return [{ key, message: `${spell(key)} needs ${needed.map(nameOf).join(" or ")}${advice}` }];
  });
}
