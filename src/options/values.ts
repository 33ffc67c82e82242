/** The kinds of value that options take. Each reads both a flag's text and a config file's JSON. */
import { createRequire } from "node:module";
import * as v from "valibot";
import { FORMATS, LOSSY_FORMATS, type LossyFormat } from "../plan/formats.ts";
import { type Rgba, WHITE } from "../plan/recipe.ts";

const require = createRequire(import.meta.url);

export interface Size {
  width?: number;
  height?: number;
  /** As it appears in names: `256`, `400x300`, `400x`, `x300`. */
  label: string;
}

/** A schema, and the words for what it accepts. */
export interface Value<Input = unknown, Output = unknown> {
  expected: string;
  schema: v.GenericSchema<Input, Output>;
  /** How it is given as a flag: bare, once with a value, or as often as needed. */
  arity: "switch" | "one" | "many";
}

const one = <I, O>(expected: string, schema: v.GenericSchema<I, O>): Value<I, O> => ({
  expected,
  schema,
  arity: "one",
});

/** Text that `read` turns into a value, or refuses by giving undefined. */
const parsed = <O>(expected: string, read: (text: string) => O | undefined): Value<string, O> =>
  one(
    expected,
    v.pipe(
      v.string(),
      v.transform((given) => read(given.trim()) as O),
      v.check((value) => value !== undefined),
    ),
  );

/** One value or an array of them. With `commas`, text is split as well. */
export function many<I, O>(item: Value<I, O>, commas = false): Value<I | readonly I[], O[]> {
  const spread = (given: unknown): unknown[] =>
    [given]
      .flat()
      .flatMap((part) => (commas && typeof part === "string" ? part.split(",") : [part]));
  const items = v.pipe(v.array(item.schema), v.minLength(commas ? 1 : 0));
  const schema = v.pipe(v.any(), v.transform(spread), items as v.GenericSchema<unknown[], O[]>);
  return { expected: item.expected, schema, arity: "many" };
}

const SWITCH_WORDS = new Map([
  ...["true", "yes", "on", "1"].map((word) => [word, true] as const),
  ...["false", "no", "off", "0"].map((word) => [word, false] as const),
]);

export const onOff = {
  expected: "true or false",
  schema: v.union([v.boolean(), parsed("", (word) => SWITCH_WORDS.get(word.toLowerCase())).schema]),
  arity: "switch",
} as Value<boolean, boolean>;

export const text = (expected: string): Value<string, string> =>
  one(expected, v.pipe(v.string(), v.nonEmpty(), v.excludes("\0")));

function numeric(expected: string, accepts: (value: number) => boolean): Value<number, number> {
  const digits = v.pipe(
    v.string(),
    v.trim(),
    v.regex(/^(\d+\.?\d*|\.\d+)(e\d+)?$/i),
    v.transform(Number),
  );
  const schema = v.pipe(v.union([v.number(), digits]), v.check(accepts));
  return one(expected, schema as v.GenericSchema<number, number>);
}

export const whole = (least: number, most = Number.MAX_SAFE_INTEGER): Value<number, number> =>
  numeric(
    `a whole number ${most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`}`,
    (value) => Number.isInteger(value) && value >= least && value <= most,
  );

/** Node's timers overflow at 24 days. */
export const seconds = numeric("seconds, above 0 and up to 1000000", (n) => n > 0 && n <= 1e6);
export const perSecond = numeric("a number a second, or 0 for no limit", (n) => n >= 0);

export function choice<const Word extends string>(
  words: readonly Word[],
  aliases: Record<string, NoInfer<Word>> = {},
): Value<Word, Word> {
  const known = new Map<string, Word>(Object.entries(aliases));
  for (const word of words) known.set(word, word);
  const expected = `${words.slice(0, -1).join(", ")} or ${words.at(-1)}`;
  return parsed(expected, (word) => known.get(word.toLowerCase())) as Value<Word, Word>;
}

export const format = choice(["auto", ...FORMATS], { jpg: "jpeg" }) as Value<
  "auto" | "jpg" | (typeof FORMATS)[number] | (string & {}),
  "auto" | (typeof FORMATS)[number]
>;

type Qualities = Partial<Record<LossyFormat, number>>;

const level = whole(1, 100).schema;
const lossyFormat = choice(LOSSY_FORMATS, { jpg: "jpeg" }).schema;

/** `80`, `webp=75,avif=50` or both: a bare number is for the formats that are not named. */
function readQualities(given: string): Qualities | undefined {
  const named: Qualities = {};
  let others: Qualities = {};
  for (const part of given.split(",")) {
    const [, name, number] = /^(?:(.*)=)?(.*)$/s.exec(part) ?? [];
    if (!v.is(level, number) || (name !== undefined && !v.is(lossyFormat, name))) return undefined;
    if (name) named[v.parse(lossyFormat, name)] = Number(number);
    else others = Object.fromEntries(LOSSY_FORMATS.map((format) => [format, Number(number)]));
  }
  return { ...others, ...named };
}

const numberOrText = v.union([v.string(), v.number()]);

/** A flag that is given twice adds up, as a comma list does. */
export const quality = {
  expected:
    "a whole number from 1 to 100, or one for each of jpeg, webp and avif, such as webp=75,avif=50",
  schema: v.union([
    v.pipe(
      v.union([numberOrText, v.array(numberOrText)]),
      v.transform(String),
      parsed("", readQualities).schema,
    ),
    v.pipe(
      v.unknown(),
      v.check((given) => !Array.isArray(given)),
      v.record(lossyFormat, v.optional(level)),
    ),
  ]),
  arity: "many",
} as Value<number | string | Qualities, Qualities>;

/** A number, or text that `read` turns into one. */
const ratio = (
  expected: string,
  read: (text: string) => number,
  accepts: (value: number) => boolean,
): Value<number | string, number> =>
  one(expected, v.pipe(v.union([v.number(), parsed("", read).schema]), v.check(accepts)));

export const share = ratio(
  "a share above 0 and up to 1, such as 0.25 or 25%",
  (given) => (given.endsWith("%") ? Number(given.slice(0, -1)) / 100 : Number(given)),
  (value) => value > 0 && value <= 1,
);

export const aspect = ratio(
  "a shape such as 16:9, 1:1 or 1.5, between 1:100 and 100:1",
  (given) => {
    const [, width, height = 1] = /^([\d.]+)(?:\s*[:/x×]\s*([\d.]+))?$/i.exec(given) ?? [];
    return Number(width) / Number(height);
  },
  (value) => value >= 0.01 && value <= 100,
);

export const fileOrNone: Value<string | false, string | false> = one(
  "a file",
  v.union([text("").schema, v.literal(false)]),
);

const LARGEST_SIZE = 100_000;

function readSize(given: string): Size | undefined {
  const match = /^(\d*)\s*(?:([x×])\s*(\d*))?$/i.exec(given);
  if (!match) return undefined;
  const [width, height] = [match[1], match[2] ? match[3] : match[1]].map((side) =>
    side ? Number(side) : undefined,
  );
  const sides = [width, height].filter((side) => side !== undefined);
  if (sides.length === 0 || sides.some((side) => side < 1 || side > LARGEST_SIZE)) return undefined;
  return { width, height, label: match[2] ? `${width ?? ""}x${height ?? ""}` : `${width}` };
}

export const size: Value<number | string, Size> = one(
  `a size such as 256, 400x300, 400x or x300, up to ${LARGEST_SIZE}`,
  v.pipe(numberOrText, v.transform(String), parsed("", readSize).schema),
);

const SIDES = ["top", "right", "bottom", "left"];
const PLACES = new Map<string, string>([
  ...[...SIDES, "centre"].map((word) => [word, word] as const),
  ...["left", "right"].flatMap((x) =>
    ["top", "bottom"].flatMap((y) => [
      [`${x} ${y}`, `${x} ${y}`] as const,
      [`${y} ${x}`, `${x} ${y}`] as const,
    ]),
  ),
  ["center", "centre"],
]);

/** A place in a picture, or one of the `others`. */
export const position = (...others: string[]): Value<string, string> =>
  parsed(
    `centre, a side such as top, a corner such as top-left, or ${others.join(" or ")}`,
    (given) => {
      const words = given.toLowerCase().replace("-", " ");
      return others.includes(words) ? words : PLACES.get(words);
    },
  );

export const colour = parsed("a colour such as white, #336699 or transparent", (given) => {
  if (given === "white") return WHITE;
  const colorString: typeof import("color-string").default = require("color-string").default;
  // A shell takes an unquoted # for a comment, so it may be left off.
  const css = given.toLowerCase();
  return (colorString.get.rgb(css) ?? colorString.get.rgb(`#${css}`) ?? undefined) as
    | Rgba
    | undefined;
});

export const shard = parsed("i/n with i from 1 to n, such as 2/8", (given) => {
  const [index, count] = /^(\d+)\/(\d+)$/.exec(given)?.slice(1).map(Number) ?? [0, 0];
  return index >= 1 && index <= count ? { index, count } : undefined;
});

export const url = (...schemes: string[]): Value<string, string> =>
  parsed(
    `a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(" or ")}`,
    (given) =>
      schemes.includes(URL.parse(given)?.protocol.slice(0, -1) ?? "") ? given : undefined,
  );

export const header = parsed("a header such as 'Authorization: Bearer …'", (given) => {
  const match = /^([\w!#$%&'*+.^`|~-]+):[ \t]*([\t -~]*)$/.exec(given);
  return match ? ([match[1].toLowerCase(), match[2]] as [string, string]) : undefined;
});

export const host = parsed(
  "a host such as cdn.example.com, *.example.com or localhost:8080",
  (given) => (/^(\*|(\*\.)?[^\s/*@?#]+)$/.test(given) ? given.toLowerCase() : undefined),
);

type Lines = Iterable<string> | AsyncIterable<string>;

export const list: Value<string | Lines, string | Lines> = one(
  "a file, or - for standard input",
  v.union([
    v.pipe(v.string(), v.nonEmpty()),
    v.custom<Lines>(
      (given) =>
        given instanceof Object && (Symbol.iterator in given || Symbol.asyncIterator in given),
    ),
  ]),
);
