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

export const off = { ...is.onOff, default: false };
export const folder = { ...is.text("a folder"), isPath: true };
