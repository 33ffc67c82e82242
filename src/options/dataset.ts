import type { Option } from "./option.ts";
import * as is from "./values.ts";

export const DATASET_OPTIONS = {
  minSize: { ...is.whole(1), describe: "Skip a source whose short side is smaller" },
} satisfies Record<string, Option>;
