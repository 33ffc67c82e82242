import * as is from "./values.ts";

/** One row of the option tables, from which the flags, the help, the docs and the types are made. */
export interface Option extends is.Value {
  /** The option's help text, as one or more whole sentences. */
  describe: string;
  /** The letter of the short flag. */
  short?: string;
  /** The default value, written as a user would write it. */
  default?: unknown;
  /**
   * Words that describe the default in the help and the docs, when the default is not one fixed
   * value.
   */
  whenUnset?: string;
  /** The value may hold a password, so error messages never show it. */
  secret?: boolean;
  /** The value is a path. In a config file, it is relative to that file. */
  isPath?: boolean;
}

export const off = { ...is.onOff, default: false };
export const folder = { ...is.text("a folder"), isPath: true };

/** The default as the help and the docs show it. It is undefined if the option is off by default. */
export function shownDefault(option: Pick<Option, "default" | "whenUnset">): string | undefined {
  const { default: value, whenUnset } = option;
  return value && !Array.isArray(value) ? `${value}` : whenUnset;
}
