/**
 * Converts Parquet values to JSON without losing digits. hyparquet's own conversion rounds decimals
 * and times.
 */
import { isListLike, isMapLike } from "hyparquet/src/schema.js";
import type { SchemaElement, SchemaTree } from "hyparquet/src/types.js";

type Convert = (value: unknown) => unknown;

/**
 * A JavaScript number holds any decimal of up to this many digits exactly. Longer ones become
 * strings.
 */
const EXACT_DIGITS = 15;
const DIGITS_OF_UNIT: Record<string, number> = { MILLIS: 3, MICROS: 6, NANOS: 9 };

/**
 * Custom parsers to pass to hyparquet. Unlike other times, Spark's INT96 timestamps are always
 * decoded by hyparquet and cannot be had as raw values. The parser here keeps their nanoseconds,
 * which would otherwise be lost.
 */
export const PARSERS = {
  timestampFromNanoseconds: (ticks: bigint) => timestamp(ticks, DIGITS_OF_UNIT.NANOS, true),
};

/**
 * Returns the function that converts a column's values. It also removes the type annotations of
 * decimals, dates, times and enums from the schema, so that hyparquet returns their raw values.
 */
export function takeOverConversion(node: SchemaTree): Convert {
  const { element, children } = node;
  if (children.length === 0) return eachItem(leafConversion(element));
  if (element.logical_type?.type === "VARIANT") return toJson;
  if (isListLike(node)) return takeOverConversion(children[0].children[0] ?? children[0]);
  if (isMapLike(node)) {
    const convertValue = takeOverConversion(children[0].children[1]);
    return eachItem((map) => mapValues(map, () => convertValue));
  }
  const fields = new Map(children.map((child) => [child.element.name, takeOverConversion(child)]));
  return eachItem((struct) => mapValues(struct, (name) => fields.get(name) ?? toJson));
}

function leafConversion(element: SchemaElement): Convert {
  const { converted_type: legacy = "", logical_type: logical } = element;
  // Older files have only a legacy type name, such as TIME_MILLIS, and their times are in UTC.
  const [legacyType, legacyUnit] = legacy.split("_");
  const type = logical?.type ?? legacyType;
  const time = logical && "unit" in logical ? logical : { unit: legacyUnit, isAdjustedToUTC: true };
  const digits = DIGITS_OF_UNIT[time.unit];
  const scale = (logical?.type === "DECIMAL" ? logical.scale : element.scale) ?? 0;
  const conversions: Record<string, Convert> = {
    ENUM: (bytes) => Buffer.from(bytes as Uint8Array).toString(),
    DECIMAL: (stored) => decimal(toBigInt(stored), scale),
    DATE: (days) => new Date(Number(days) * 86_400_000).toJSON()?.split("T")[0] ?? days,
    TIME: (ticks) => timestamp(toBigInt(ticks), digits, false).split("T").pop(),
    TIMESTAMP: (ticks) => timestamp(toBigInt(ticks), digits, time.isAdjustedToUTC),
  };
  if (!conversions[type]) return toJson;
  element.converted_type = element.logical_type = undefined;
  return conversions[type];
}

/**
 * Converts a stored integer to a bigint. Parquet stores a long decimal as bytes, in big-endian
 * two's complement.
 */
const toBigInt = (stored: unknown): bigint =>
  stored instanceof Uint8Array
    ? BigInt.asIntN(8 * stored.length, BigInt(`0x0${Buffer.from(stored).toString("hex")}`))
    : BigInt(stored as number);

function decimal(unscaled: bigint, scale: number): unknown {
  if (scale <= 0) return toJson(unscaled * 10n ** BigInt(-scale));
  const digits = String(unscaled).replace("-", "");
  const padded = digits.padStart(scale + 1, "0");
  const text = `${unscaled < 0 ? "-" : ""}${padded.slice(0, -scale)}.${padded.slice(-scale)}`;
  return digits.replace(/0+$/, "").length <= EXACT_DIGITS ? Number(text) : text;
}

/**
 * Formats a timestamp as ISO 8601. If it is outside the range of `Date`, as DuckDB's infinity is,
 * the number of ticks is returned as a string instead.
 */
function timestamp(ticks: bigint, digits: number, isUtc: boolean): string {
  const perSecond = 10n ** BigInt(digits);
  const rest = ((ticks % perSecond) + perSecond) % perSecond;
  const seconds = new Date(Number((ticks - rest) / perSecond) * 1000).toJSON()?.split(".")[0];
  if (!seconds) return String(ticks);
  const fraction = `${rest}`.padStart(digits, "0").replace(/(000)+$/, "");
  if (isUtc) return `${seconds}.${fraction || "000"}Z`;
  return fraction ? `${seconds}.${fraction}` : seconds;
}

/** Wraps a conversion so that it also applies to the items of a list, at any depth. */
function eachItem(convert: Convert): Convert {
  const apply: Convert = (value) => {
    if (value === null || value === undefined) return null;
    const isList = typeof value === "object" && Symbol.iterator in value;
    return isList && !(value instanceof Uint8Array)
      ? Array.from(value as Iterable<unknown>, apply)
      : convert(value);
  };
  return apply;
}

const mapValues = (object: unknown, conversionOf: (name: string) => Convert): unknown =>
  Object.fromEntries(
    Object.entries(object as object).map(([name, value]) => [name, conversionOf(name)(value)]),
  );

/**
 * Makes a value fit for JSON: a very large integer becomes a string, and binary data becomes
 * base64.
 */
const toJson: Convert = eachItem((value) => {
  if (typeof value === "bigint")
    return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (value instanceof Date) return value.toJSON();
  return typeof value === "object" ? mapValues(value, () => toJson) : value;
});
