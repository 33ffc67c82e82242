/** The kinds of value that options take. Each reads both a flag's text and a config file's JSON. */
import * as v from "valibot";

/** One kind of value: its schema, and a description of valid values for error messages. */
export interface Value<Input = unknown, Output = unknown> {
  expected: string;
  schema: v.GenericSchema<Input, Output>;
  /** Whether the flag takes no value, takes one value, or can be repeated. */
  arity: "switch" | "one" | "many";
  /**
   * Returns a hint about what the user probably meant by an invalid value. `spell` turns an
   * option's key into the name to show in that hint.
   */
  advice?(given: unknown, spell: (key: string) => string): string | undefined;
}

export const one = <I, O>(expected: string, schema: v.GenericSchema<I, O>): Value<I, O> => ({
  expected,
  schema,
  arity: "one",
});

/** A value given as text, which `read` parses. If `read` returns undefined, the text is refused. */
export const parsed = <O>(
  expected: string,
  read: (text: string) => O | undefined,
): Value<string, O> =>
  one(
    expected,
    v.pipe(
      v.string(),
      v.transform((given) => read(given.trim()) as O),
      v.check((value) => value !== undefined),
    ),
  );

/** Accepts one value or an array of values. With `commas`, it also splits text at commas. */
export function many<I, O>(item: Value<I, O>, commas = false): Value<I | readonly I[], O[]> {
  const spread = (given: unknown): unknown[] =>
    [given]
      .flat()
      .flatMap((part) => (commas && typeof part === "string" ? part.split(",") : [part]));
  const items = v.pipe(v.array(item.schema), v.minLength(commas ? 1 : 0));
  const schema = v.pipe(v.any(), v.transform(spread), items as v.GenericSchema<unknown[], O[]>);
  return { ...item, schema, arity: "many" };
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

/**
 * A duration in seconds. The upper limit exists because Node's timers overflow at about 24 days.
 */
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

/**
 * A calendar day. It is normalised to the form `2024-05-09`, so that days can be compared as
 * strings.
 */
export const day = parsed("a day such as 2024-05-09", (given) => {
  const parts = /^(\d{4})[-/.:](\d\d?)[-/.:](\d\d?)$/.exec(given)?.slice(1) ?? [];
  const iso = parts.map((part) => part.padStart(2, "0")).join("-");
  return new Date(iso).toJSON()?.startsWith(iso) ? iso : undefined;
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
