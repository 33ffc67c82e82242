/** Every option, declared once for flags, the config file and the library. */
import type * as v from "valibot";
import * as is from "./values.ts";

export interface Option extends is.Value {
  describe: string;
  short?: string;
  /** As a user would write it. */
  default?: unknown;
  /** Its value never appears in a message. */
  secret?: boolean;
  /** In a config file, it is relative to that file. */
  isPath?: boolean;
}

const off = { ...is.onOff, default: false };
const folder = { ...is.text("a folder"), isPath: true };
const globs = { ...is.many(is.text("a glob")), default: [] };

/** These can also be set in a preset. */
export const PICTURE_OPTIONS = {
  size: {
    ...is.many(is.size, true),
    short: "s",
    default: 256,
    describe: "A box (256, 400x300), a width (400x) or a height (x300); a comma list for several",
  },
  fit: {
    ...is.choice(["inside", "cover", "contain", "outside"]),
    default: "inside",
    describe: "inside, cover (crop), contain (pad) or outside (short side)",
  },
  position: {
    ...is.position,
    default: "centre",
    describe: "What cover keeps: centre, a side, a corner, attention or entropy",
  },
  background: {
    ...is.colour,
    default: "white",
    describe: "Padding, and what transparency becomes in JPEG",
  },
  enlarge: { ...off, describe: "Allow upscaling" },
  format: {
    ...is.many(is.format, true),
    short: "f",
    default: "auto",
    describe: "auto, jpeg, png, webp, avif or gif; a comma list for several",
  },
  quality: {
    ...is.whole(1, 100),
    short: "q",
    describe: "1 to 100; unless set, 80, and 50 for AVIF",
  },
  lossless: { ...off, describe: "Lossless WebP and AVIF" },
  metadata: {
    ...is.choice(["none", "copyright", "all"]),
    default: "none",
    describe: "none, copyright or all; only all keeps a location",
  },
  decode: {
    ...is.choice(["reduced", "full"]),
    default: "reduced",
    describe: "reduced, or full to decode every pixel before resizing",
  },
  name: {
    ...is.text("a template such as {dir}/{name}_thumb.{ext}"),
    describe:
      "Output name template, from {dir} {name} {ext} {srcext} {size} {width} {height} {hash} {preset}",
  },
} satisfies Record<string, Option>;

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
  watch: { ...off, describe: "Keep running, and follow changes to the input" },
} satisfies Record<string, Option>;

const OUTPUT_OPTIONS = {
  force: { ...off, describe: "Render again, and replace files that thumbs did not make" },
  prune: { ...off, describe: "Remove outputs whose source or variant is gone" },
  dryRun: { ...off, describe: "Show what would be done, and write nothing" },
  manifest: { ...off, describe: "Write manifest.json, with sizes and srcsets" },
  baseUrl: {
    ...is.text("a URL or a path such as /img/"),
    describe: "Where the output folder is served, for manifest URLs",
  },
  placeholder: { ...off, describe: "Add a ThumbHash and dominant colour for each source" },
  gallery: { ...off, describe: "Write index.html, a contact sheet" },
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

const WEB_OPTIONS = {
  connections: { ...is.whole(1, 1024), default: 20, describe: "Requests at once" },
  header: {
    ...is.many(is.header),
    default: [],
    secret: true,
    describe: "'Name: value', sent only to the origins you named; repeatable",
  },
  retries: {
    ...is.whole(0, 100),
    default: 3,
    describe: "Further tries after a 429, a 5xx or a network fault",
  },
  maxBytes: { ...is.whole(1), default: 200_000_000, describe: "Refuse larger downloads" },
  allowHost: {
    ...is.many(is.host, true),
    describe: "Another host that a crawl may fetch from; repeatable",
  },
  depth: {
    ...is.whole(0),
    default: 250,
    describe: "Links that a crawl follows from its first page",
  },
  maxPages: { ...is.whole(1), default: 2000, describe: "Pages that a crawl visits" },
  savePages: { ...folder, describe: "Store each crawled page's HTML in this folder" },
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

/** The command line gives these as arguments. */
const PLACES = {
  input: { ...is.text("a folder, a file or a glob"), isPath: true, describe: "What to read" },
  output: { ...folder, describe: "Where to write" },
  crawl: { ...is.url("http", "https"), secret: true, describe: "The first page of a site" },
} satisfies Record<string, Option>;

export const FLAG_GROUPS: Record<string, Record<string, Option>> = {
  Picture: PICTURE_OPTIONS,
  Input: INPUT_OPTIONS,
  Output: OUTPUT_OPTIONS,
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
