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
  include: { ...globs, describe: "Only sources that match this glob; repeatable" },
  exclude: { ...globs, describe: "Leave out sources that match this glob; repeatable" },
} satisfies Record<string, Option>;

const INPUT_OPTIONS = {
  ...FILTER_OPTIONS,
  fromList: {
    ...is.list,
    isPath: true,
    describe: "Read paths and URLs from this file, or - for stdin",
  },
  null: { ...off, short: "0", describe: "The list is NUL-separated" },
  video: { ...off, describe: "Make a poster frame of each video, with ffmpeg" },
  pdf: { ...off, describe: "Make a thumbnail of each PDF's first page" },
  minRating: {
    ...is.whole(0, 5),
    describe: "Skip sources with fewer stars than this; no rating counts as 0",
  },
  since: {
    ...is.day,
    describe: "Skip sources taken before this day, such as 2024-05-09, and undated ones",
  },
  until: { ...is.day, describe: "Skip sources taken after this day, and undated ones" },
  inputId: {
    ...is.text("a name"),
    describe: "A name for the input: runs with the same id may replace each other's outputs",
  },
  watch: { ...off, describe: "Keep running, and follow changes to the input" },
} satisfies Record<string, Option>;

const OUTPUT_OPTIONS = {
  force: { ...off, describe: "Render again, and replace files that thumbs did not make" },
  prune: { ...off, describe: "Remove outputs whose source or variant is gone" },
  keepTimes: { ...off, describe: "Give each output its source's modification time" },
  dryRun: { ...off, describe: "Show what would be done, and write nothing" },
  stateDir: { ...folder, describe: "Keep the journal here, and not in the output's .thumbs/" },
} satisfies Record<string, Option>;

const WORK_OPTIONS = {
  jobs: {
    ...is.whole(1, 1024),
    short: "j",
    describe: "Workers; unless set, one for each usable core",
  },
  serial: { ...off, describe: "No pool: one image after another" },
  rate: {
    ...is.perSecond,
    describe:
      "Images a second, or for URLs requests a second to each host (20 unless set); 0 for no limit",
  },
  timeout: { ...is.seconds, default: 120, describe: "Seconds for one image or one response" },
  maxPixels: { ...is.whole(1), default: 1_000_000_000, describe: "Refuse larger pictures" },
} satisfies Record<string, Option>;

const CLUSTER_OPTIONS = {
  shard: { ...is.shard, describe: "Do only part i of n, written i/n" },
  queue: {
    ...is.url("redis", "rediss"),
    secret: true,
    describe: "Redis URL of a BullMQ queue that does the work",
  },
  queueName: {
    ...is.text("a name"),
    default: "thumbs",
    describe: "For workers with different storage on one Redis",
  },
  inputRoot: { ...folder, describe: "Where this machine mounts the shared input" },
  outputRoot: { ...folder, describe: "Where this machine mounts the shared output" },
} satisfies Record<string, Option>;

const TERMINAL_OPTIONS = {
  json: { ...off, describe: "One JSON object a line on stdout" },
  quiet: { ...off, describe: "Print only failures" },
  verbose: { ...off, describe: "Print a line for every source" },
} satisfies Record<string, Option>;

const place = is.text("a folder, a file, a glob or a URL");

/** The command line gives these as arguments. */
const PLACES = {
  input: {
    ...place,
    schema: v.union([place.schema, v.array(place.schema)]),
    secret: true,
    isPath: true,
    describe: "What to read",
  },
  output: { ...folder, describe: "Where to write" },
  crawl: { ...is.url("http", "https"), secret: true, describe: "The first page of a site" },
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

type Table = Record<string, Option>;
export type Given<T extends Table> = { [Key in keyof T]?: v.InferInput<T[Key]["schema"]> };
export type Checked<T extends Table> = {
  [Key in keyof T]:
    | v.InferOutput<T[Key]["schema"]>
    | (T[Key] extends { default: unknown } ? never : undefined);
};

/** A named set of picture options, for the sources that its globs match. */
export type PresetOptions = Given<typeof PRESET_OPTIONS>;

/** What a config file holds, and the library takes. docs/options.md describes each. */
export interface Config extends Given<typeof OPTIONS> {
  presets?: Record<string, PresetOptions>;
}

export const flagName = (key: string): string =>
  key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
