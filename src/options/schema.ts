/** Every option, declared once for flags, the config file and the library. */
import * as v from "valibot";
import { DATASET_OPTIONS } from "./dataset.ts";
import { folder, type Option, off } from "./option.ts";
import { PICTURE_OPTIONS } from "./picture.ts";
import { REPORT_OPTIONS } from "./report.ts";
import * as is from "./values.ts";
import { WEB_OPTIONS } from "./web.ts";

const globs = { ...is.many(is.text("a glob")), default: [] };

const FILTER_OPTIONS = {
  include: {
    ...globs,
    describe: "Take only the sources that match this glob. It can be given several times.",
  },
  exclude: {
    ...globs,
    describe: "Leave out the sources that match this glob. It can be given several times.",
  },
} satisfies Record<string, Option>;

const INPUT_OPTIONS = {
  ...FILTER_OPTIONS,
  fromList: {
    ...is.list,
    isPath: true,
    describe: "Read paths and URLs from this list or table, or from standard input with -.",
  },
  null: {
    ...off,
    short: "0",
    describe: "Split the list at NUL characters, as find -print0 writes it.",
  },
  video: { ...off, describe: "Also make a poster frame for each video. This needs ffmpeg." },
  pdf: { ...off, describe: "Also make a thumbnail of each PDF's first page." },
  minRating: {
    ...is.whole(0, 5),
    describe: "Skip sources with fewer stars than this. A source with no rating has 0.",
  },
  since: {
    ...is.day,
    describe: "Skip sources taken before this day, such as 2024-05-09, and those with no date.",
  },
  until: { ...is.day, describe: "Skip sources taken after this day, and those with no date." },
  inputId: {
    ...is.text("a name"),
    describe:
      "Give the input a name. Runs with the same name count as the same input, wherever its folder lies.",
  },
  watch: { ...off, describe: "Keep running, and update the outputs when the input changes." },
} satisfies Record<string, Option>;

const OUTPUT_OPTIONS = {
  force: {
    ...off,
    describe:
      "Make every output again, and replace files that thumbs did not make. A source, or a file that may be an original, is kept.",
  },
  prune: {
    ...off,
    describe: "Remove outputs that are no longer wanted, such as those of deleted sources.",
  },
  keepTimes: { ...off, describe: "Give each output its source's modification time." },
  dryRun: { ...off, describe: "Show what would be done, and write nothing." },
  stateDir: {
    ...folder,
    whenUnset: ".thumbs in the output folder",
    describe: "Keep the journal, which is the record of finished outputs, in this folder.",
  },
} satisfies Record<string, Option>;

const WORK_OPTIONS = {
  jobs: {
    ...is.whole(1, 1024),
    short: "j",
    whenUnset: "one for each usable core",
    describe: "The number of worker threads.",
  },
  serial: { ...off, describe: "Work on one image at a time, with no worker pool." },
  rate: {
    ...is.perSecond,
    whenUnset: "no limit for files, and 20 for URLs",
    describe:
      "Limit the images a second or, for URLs, the requests a second to each host. 0 means no limit.",
  },
  timeout: {
    ...is.seconds,
    default: 120,
    describe: "The seconds allowed for one image or one response.",
  },
  maxPixels: {
    ...is.whole(1),
    default: 1_000_000_000,
    describe: "Refuse a picture with more pixels than this.",
  },
} satisfies Record<string, Option>;

const CLUSTER_OPTIONS = {
  shard: {
    ...is.shard,
    describe: "Do only one part of the work, such as 2/8, while other machines do the other parts.",
  },
  queue: {
    ...is.url("redis", "rediss"),
    secret: true,
    describe: "The Redis URL of a BullMQ queue, whose workers do the rendering.",
  },
  queueName: {
    ...is.text("a name"),
    default: "thumbs",
    describe: "The queue's name. Use one name for each set of workers that share storage.",
  },
  inputRoot: {
    ...folder,
    describe:
      "The folder at which this machine mounts the input that it shares with the queue's other machines.",
  },
  outputRoot: {
    ...folder,
    describe:
      "The folder at which this machine mounts the output that it shares with the queue's other machines.",
  },
} satisfies Record<string, Option>;

const TERMINAL_OPTIONS = {
  json: {
    ...off,
    describe: "Print each result, and then the summary, as a line of JSON on standard output.",
  },
  quiet: { ...off, describe: "Print only failures." },
  verbose: { ...off, describe: "Print a line for every source." },
} satisfies Record<string, Option>;

const place = is.text("a folder, a file, a glob or a URL");

/** On the command line these are positional arguments, and not flags. */
const PLACES = {
  input: {
    ...place,
    schema: v.union([place.schema, v.array(place.schema)]),
    secret: true,
    isPath: true,
    describe: "What to read: folders, files, globs, URLs or s3://bucket/prefix.",
  },
  output: {
    ...folder,
    describe: "Where to write: a folder, s3://bucket/prefix, or the name of one picture.",
  },
  crawl: {
    ...is.url("http", "https"),
    secret: true,
    describe: "The URL of a site's first page. Every picture on that site becomes a source.",
  },
} satisfies Record<string, Option>;

export const FLAG_GROUPS: Record<string, Record<string, Option>> = {
  Picture: PICTURE_OPTIONS,
  Input: INPUT_OPTIONS,
  Output: OUTPUT_OPTIONS,
  "Manifest and gallery": REPORT_OPTIONS,
  "Data sets": DATASET_OPTIONS,
  Work: WORK_OPTIONS,
  "URLs and crawling": WEB_OPTIONS,
  "Several machines": CLUSTER_OPTIONS,
  Terminal: TERMINAL_OPTIONS,
};

export const OPTIONS = {
  ...PLACES,
  ...PICTURE_OPTIONS,
  ...INPUT_OPTIONS,
  ...OUTPUT_OPTIONS,
  ...REPORT_OPTIONS,
  ...DATASET_OPTIONS,
  ...WORK_OPTIONS,
  ...WEB_OPTIONS,
  ...CLUSTER_OPTIONS,
  ...TERMINAL_OPTIONS,
};

export const PRESET_OPTIONS = { ...PICTURE_OPTIONS, ...FILTER_OPTIONS };

type OptionTable = Record<string, Option>;
/** A table's options as a user writes them. */
export type Given<T extends OptionTable> = { [Key in keyof T]?: v.InferInput<T[Key]["schema"]> };
/** A table's options after validation, with their defaults filled in. */
export type Validated<T extends OptionTable> = {
  [Key in keyof T]:
    | v.InferOutput<T[Key]["schema"]>
    | (T[Key] extends { default: unknown } ? never : undefined);
};

/** A named set of picture options, for the sources that its globs match. */
export type PresetOptions = Given<typeof PRESET_OPTIONS>;

/** The options that a config file holds and the library takes. Each is also a flag of the command. */
export interface Config extends Given<typeof OPTIONS> {
  /**
   * Named sets of picture options. Each applies to the sources that its `include` and `exclude`
   * match, and a source that matches no preset is left out.
   * @default undefined
   */
  presets?: Record<string, PresetOptions>;
}

export const flagName = (key: string): string =>
  key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
