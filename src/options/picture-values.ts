/**
 * Parses the values of picture options: sizes, qualities, shares, byte counts, positions and
 * colours.
 */
import colorString from "color-string";
import * as v from "valibot";
import { FORMATS, LOSSY_FORMATS } from "../plan/formats.ts";
import type { Qualities, Rgba, Size } from "../plan/recipe.ts";
import { choice, one, parsed, text, type Value, whole } from "./values.ts";

export const format = choice(["auto", ...FORMATS], { jpg: "jpeg" }) as Value<
  "auto" | "jpg" | (typeof FORMATS)[number] | (string & {}),
  "auto" | (typeof FORMATS)[number]
>;

const level = whole(1, 100).schema;
const lossyFormat = choice(LOSSY_FORMATS, { jpg: "jpeg" }).schema;

/**
 * Parses `80`, `webp=75,avif=50`, or both together. A bare number applies to the formats that are
 * not named.
 */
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

/** The value of `--quality`. Repeated flags are joined, as if they were one list with commas. */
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

/**
 * Builds an option value that takes a number, or text that `read` converts to a number. The number
 * must pass `accepts`.
 */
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

/** The parsed margin is a number of pixels or, if it is under 1, a share of the box. */
export const margin = ratio(
  "a share under half, such as 5%, or whole pixels, such as 20",
  (given) => {
    const [, digits, unit] = /^([\d.]+)\s*(%|px)?$/i.exec(given) ?? [];
    const value = unit === "%" ? Number(digits) / 100 : Number(digits);
    return unit && value !== 0 && value < 1 !== (unit === "%") ? Number.NaN : value;
  },
  (value) => value >= 0 && (value < 0.5 || Number.isInteger(value)),
);

function readBytes(given: string): number {
  const [, digits, prefix = "", binary] = /^([\d.]+)\s*(?:([kmg])(i)?)?b?$/i.exec(given) ?? [];
  const power = ["", "k", "m", "g"].indexOf(prefix.toLowerCase());
  // Round only if there is a k, m or g prefix. A bare `1.5` stays fractional, so the schema rejects
  // it.
  return power ? Math.round(Number(digits) * (binary ? 1024 : 1000) ** power) : Number(digits);
}

export const byteCount = ratio(
  "a number of bytes such as 200kB or 1.5MB",
  readBytes,
  (value) => Number.isSafeInteger(value) && value > 0,
);

export const bytesOrNone: Value<number | string | false, number | false> = one(
  byteCount.expected,
  v.union([byteCount.schema, v.literal(false)]),
);

export const aspect = ratio(
  "a shape such as 16:9, 1:1 or 1.5, between 1:100 and 100:1",
  (given) => {
    const [, width, height = 1] = /^([\d.]+)(?:\s*[:/x×]\s*([\d.]+))?$/i.exec(given) ?? [];
    return Number(width) / Number(height);
  },
  (value) => value >= 0.01 && value <= 100,
);

/**
 * An option value that takes text or `false`. `false` turns off a value that a config file has set.
 */
export const textOrNone: Value<string | false, string | false> = one(
  "some text",
  v.union([text("").schema, v.literal(false)]),
);

const LARGEST_SIZE = 100_000;
const LARGEST_PERCENTAGE = 1000;

/**
 * Parses `original` or a percentage. File names show 50% as `50pct`, since `%` has a meaning in
 * URLs.
 */
function readScale(given: string): Size | undefined {
  if (given.toLowerCase() === "original") return { scale: 1, label: "original" };
  const percent = Number(/^([\d.]+)\s*(?:%|pct)$/i.exec(given)?.[1]);
  const isValid = percent > 0 && percent <= LARGEST_PERCENTAGE;
  return isValid ? { scale: percent / 100, label: `${percent}pct` } : undefined;
}

const DENSITY = /^[1-4](\.\d+)?\s*[x×]$/i;

function readSize(given: string): Size | undefined {
  // Refuse a size such as 2x, because the user means a pixel density, and not a picture that is two
  // pixels wide.
  if (DENSITY.test(given)) return undefined;
  const match = /^(\d*)\s*(?:([x×])\s*(\d*))?$/i.exec(given.replace(/(?<=\d)\s*px/gi, ""));
  if (!match) return readScale(given);
  const [width, height] = [match[1], match[2] ? match[3] : match[1]].map((side) =>
    side ? Number(side) : undefined,
  );
  const sides = [width, height].filter((side) => side !== undefined);
  if (sides.length === 0 || sides.some((side) => side < 1 || side > LARGEST_SIZE)) return undefined;
  return { width, height, label: match[2] ? `${width ?? ""}x${height ?? ""}` : `${width}` };
}

export const size: Value<number | string, Size> = {
  ...one(
    `a size such as 256, 400x300, 400x or x300, up to ${LARGEST_SIZE}, or original, or a share such as 50%`,
    v.pipe(numberOrText, v.transform(String), parsed("", readSize).schema),
  ),
  advice: (given, spell) =>
    String(given)
      .split(",")
      .some((part) => DENSITY.test(part.trim()))
      ? `for high-density screens, give a size in pixels and add ${spell("density")} 1,2`
      : undefined,
};

export const density = ratio(
  "multiples from 0.5 to 8, such as 1,2 or 1,1.5,3",
  (given) => Number(given.replace(/[x×]$/i, "")),
  (value) => value >= 0.5 && value <= 8,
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

type Vertical = "top" | "bottom";
type Horizontal = "left" | "right";
type Corner = `${Vertical}${"-" | " "}${Horizontal}` | `${Horizontal}${"-" | " "}${Vertical}`;
export type NamedPosition = "centre" | "center" | Vertical | Horizontal | Corner;

function readPosition(given: string, others: string[]): string | undefined {
  const words = given.toLowerCase().replace("-", " ");
  return others.includes(words) ? words : PLACES.get(words);
}

/**
 * Parses a focal point, and returns it in the normal form `30%,20%`. Returns undefined if it is not
 * valid.
 */
function readFocalPoint(given: string): string | undefined {
  const shares = /^([\d.]+)\s*%[\s,]+([\d.]+)\s*%$/.exec(given)?.slice(1).map(Number);
  return shares?.every((share) => share <= 100) ? `${shares[0]}%,${shares[1]}%` : undefined;
}

export const logoPosition = parsed(
  "centre, a side such as top, a corner such as top-left, or tile",
  (given) => readPosition(given, ["tile"]),
) as Value<NamedPosition | "tile", string>;

export const cropPosition = parsed(
  "centre, a side such as top, a corner such as top-left, a point such as 30%,20%, or attention or entropy",
  (given) => readPosition(given, ["attention", "entropy"]) ?? readFocalPoint(given),
) as Value<NamedPosition | "attention" | "entropy" | `${number}%,${number}%`, string>;

export const colour = parsed("a colour such as white, #336699 or transparent", (given) => {
  // The # of a hex colour may be left off, since a shell takes an unquoted # for a comment.
  const css = given.toLowerCase();
  return (colorString.get.rgb(css) ?? colorString.get.rgb(`#${css}`) ?? undefined) as
    | Rgba
    | undefined;
});
