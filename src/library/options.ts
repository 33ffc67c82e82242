/**
 * Checks the options of `thumbnail()`. They are the command-line options that apply to a single
 * picture.
 */

import { unknownOption } from "../options/guesses.ts";
import { PICTURE_OPTIONS } from "../options/picture.ts";
import { type Config, flagName, OPTIONS } from "../options/schema.ts";
import { badOption, checkValues, toSettings } from "../options/settings.ts";

const LEFT_OUT = ["name", "svg"] as const;
const OTHERS = [
  "placeholder",
  "video",
  "pdf",
  "minSize",
  "maxPixels",
  "maxBytes",
  "timeout",
] as const;

type Key =
  Exclude<keyof typeof PICTURE_OPTIONS, (typeof LEFT_OUT)[number]> | (typeof OTHERS)[number];

/** The options of `thumbnail()`. They mean the same as in `thumbs()` and in the config file. */
export interface ThumbnailOptions extends Pick<Config, Key> {
  /**
   * Aborting it rejects the call at once, with the signal's reason.
   * @default undefined
   */
  signal?: AbortSignal;
}

const KEYS = [...Object.keys(PICTURE_OPTIONS), ...OTHERS, "signal"].filter(
  (key) => !(LEFT_OUT as readonly string[]).includes(key),
);

/** Names a value's type for an error message. It never shows the content, which may be private. */
export const kindOf = (value: unknown): string =>
  value === "" ? "an empty string" : (value?.constructor?.name ?? (value ? "Object" : `${value}`));

/** Checks the options, and fills in their defaults. */
export function checkOptions(options: ThumbnailOptions) {
  if (typeof options !== "object" || options === null || Array.isArray(options))
    throw badOption(`options: expected an object such as { size: 256 }, got ${kindOf(options)}`);
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const [other] = given.find(([key]) => !KEYS.includes(key)) ?? [];
  if (other === "svg")
    throw badOption(
      "svg cannot be used with thumbnail(): an upload may hold a script, so an SVG is always drawn",
    );
  if (other !== undefined && (Object.hasOwn(OPTIONS, other) || other === "presets"))
    throw badOption(`${other} is an option of thumbs(), and cannot be used with thumbnail()`);
  if (other !== undefined) throw unknownOption(other, KEYS);
  const { signal, ...config }: ThumbnailOptions = Object.fromEntries(given);
  if (signal != null && !(signal instanceof AbortSignal))
    throw badOption(`signal: expected an AbortSignal, got ${kindOf(signal)}`);
  // Check `maxBytes` separately. `toSettings` would refuse it, because it accepts that option only
  // for a run that downloads URLs.
  const { maxBytes } = checkValues(config, (key) => key);
  return { ...toSettings({ ...config, maxBytes: undefined }), maxBytes };
}

const KEY_OF_FLAG = new Map(KEYS.map((key) => [`--${flagName(key)}`, key]));

/** Turns flags in a message into option names, such as `--max-pixels` into `maxPixels`. */
export const withOptionNames = (message: string): string =>
  message.replace(/--[a-z-]+/g, (flag) => KEY_OF_FLAG.get(flag) ?? flag);
