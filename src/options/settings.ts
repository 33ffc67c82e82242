/** Checks options, and fills in their defaults. */
import * as v from "valibot";
import { ThumbsError } from "../basics/errors.ts";
import { columnsIn, templateProblem } from "../plan/naming.ts";
import { checkDestination } from "./destination.ts";
import { type Spelling, unknownOption } from "./guesses.ts";
import { type Command, misfitsOf, type OptionKey } from "./modes.ts";
import type { Option } from "./option.ts";
import { pictureProblem } from "./picture-problem.ts";
import {
  type Config,
  flagName,
  OPTIONS,
  PRESET_OPTIONS,
  type PresetOptions,
  type Validated,
} from "./schema.ts";

export interface Preset extends Validated<typeof PRESET_OPTIONS> {
  /** The preset's name. A run without presets has one unnamed preset, made from its own options. */
  preset?: string;
  /** Whether the user chose a size. Without one, `size` holds the default. */
  hasSize: boolean;
  /** Limits the preset to the sources with these names. It is not an option: `thumbs html` sets it. */
  onlyFor?: ReadonlySet<string>;
}

export interface Settings extends Validated<typeof OPTIONS> {
  presets: Preset[];
  /** Whether the user chose a size for any preset. */
  hasSize: boolean;
}

export const inputsOf = ({ input = [] }: Pick<Config, "input">): string[] => [input].flat();

export const asFlag: Spelling = (key) =>
  ["input", "output", "crawl"].includes(key) ? key : `--${flagName(key)}`;

export const badOption = (message: string): ThumbsError => new ThumbsError("BAD_OPTION", message);

const isPlainObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const isEmptyList = (value: unknown): boolean => Array.isArray(value) && value.length === 0;

function check<T extends Record<string, Option>>(
  table: T,
  given: unknown,
  spell: Spelling,
): Validated<T> {
  if (!isPlainObject(given)) {
    throw badOption(`${spell("options")}: expected an object, got ${JSON.stringify(given)}`);
  }
  const unknown = Object.keys(given).find((key) => !Object.hasOwn(table, key));
  if (unknown)
    throw unknownOption(spell(unknown), [...Object.keys(table), "presets"].map(spell), spell);
  const entries = Object.entries(table).map(([key, option]) => {
    const value = given[key] ?? option.default;
    if (value === undefined) return [key, undefined];
    const result = v.safeParse(option.schema, value);
    if (result.success) return [key, result.output];
    const shown = Array.isArray(value) && value.length === 1 ? value[0] : value;
    const got = option.secret
      ? "something else (not shown, as it may hold a secret)"
      : describe(shown);
    const advice = option.advice?.(value, spell);
    throw badOption(
      `${spell(key)}: expected ${option.expected}, got ${got}${advice ? `; ${advice}` : ""}`,
    );
  });
  return Object.fromEntries(entries);
}

/**
 * Formats an invalid value for an error message. `JSON.stringify` alone would print a whole Buffer,
 * throw on a stream, and turn NaN into null.
 */
function describe(value: unknown): string {
  if (typeof value === "number") return `${value}`;
  const kind = value?.constructor?.name ?? "Object";
  return ["String", "Boolean", "Array", "Object"].includes(kind) ? JSON.stringify(value) : kind;
}

/** Checks each value by itself, but not their combination, since flags may still override a config file. */
export function checkValues(config: Config, spell: Spelling): Settings {
  const { presets = {}, ...options } = isPlainObject(config) ? (config as Config) : {};
  const settings = check(OPTIONS, isPlainObject(config) ? options : config, spell);
  if (!isPlainObject(presets)) throw badOption("presets: expected an object of named presets");

  const inherited = Object.entries(options).filter(
    ([key]) => key in PRESET_OPTIONS && key !== "include" && key !== "exclude",
  );
  const base = Object.fromEntries(inherited);
  const named = Object.entries(presets).map(([preset, own]): Preset => {
    if (!/^[\w-]+$/.test(preset)) {
      throw badOption(
        `presets: expected names of letters, digits, - and _, got ${JSON.stringify(preset)}`,
      );
    }
    const given = isPlainObject(own) ? overridden(base, own) : own;
    return { ...checkPreset(given, (key) => `presets.${preset}.${key}`), preset };
  });
  const all = named.length > 0 ? named : [checkPreset(base, spell)];
  return { ...settings, presets: all, hasSize: all.some(({ hasSize }) => hasSize) };
}

/**
 * Merges two sets of options, with `own` overriding `base`. If `own` sets a watermark, either a
 * logo or a text, both kinds of watermark in `base` are turned off.
 */
export function overridden<Base extends PresetOptions>(base: Base, own: PresetOptions): Base {
  const noWatermark = (own.watermark || own.watermarkText) && {
    watermark: false,
    watermarkText: false,
  };
  return { ...base, ...noWatermark, ...own };
}

const checkPreset = (given: PresetOptions, spell: Spelling): Preset => ({
  ...check(PRESET_OPTIONS, given, spell),
  hasSize: given.size !== undefined,
});

/**
 * Config keys that cause an error, instead of being ignored, when they do not apply to a run.
 * Ignoring one would make the run do more than the user meant. A subcommand such as `thumbs html`
 * still ignores them.
 */
const NEVER_DROPPED: OptionKey[] = ["dryRun", "shard"];

interface OptionSources {
  command?: Command;
  /** The keys that come from a config file or from a command's own defaults, and not from flags. */
  fromFile?: ReadonlySet<string>;
}

/**
 * Validates a run's options, alone and together. One config file serves several commands, so a
 * config key that does not apply to this kind of run is ignored. A flag that does not apply is refused.
 */
export function toSettings(
  config: Config,
  spell: Spelling = (key) => key,
  context: OptionSources = {},
): Settings {
  const { command, fromFile = new Set() } = context;
  const settings = checkValues(config, spell);
  const given = (Object.keys(OPTIONS) as OptionKey[]).filter(
    (key) => config[key] !== undefined && settings[key] !== false && !isEmptyList(settings[key]),
  );
  const misfits = misfitsOf({ ...settings, command }, given, spell);
  const dropped = misfits.find(
    ({ key, refusedBy = "" }) =>
      fromFile.has(key) && !fromFile.has(refusedBy) && (command || !NEVER_DROPPED.includes(key)),
  );
  if (dropped) return toSettings({ ...config, [dropped.key]: undefined }, spell, context);
  if (misfits.length > 0) throw badOption(misfits[0].message);
  if (!command && settings.output !== undefined)
    checkDestination(settings.output, inputsOf(settings), settings.presets);
  const { since, until } = settings;
  if (since && until && since > until)
    throw badOption(
      `${spell("since")} ${since} is after ${spell("until")} ${until}, so no photo would be chosen`,
    );
  for (const preset of settings.presets) {
    const { name, format } = preset;
    const expected = name && templateProblem(name, format);
    if (expected)
      throw badOption(`${spell("name")}: expected ${expected}, got ${JSON.stringify(name)}`);
    if (columnsIn(name).length > 0 && !settings.fromList)
      throw badOption(`{column:…} in ${spell("name")} needs a table, in ${spell("fromList")}`);
    const problem = pictureProblem(preset, spell);
    if (problem) throw badOption(problem);
  }
  return settings;
}
