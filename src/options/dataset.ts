import { type Option, off } from "./option.ts";
import * as is from "./values.ts";

/**
 * The largest value of `--tar`, which is the number of rows in one shard (one tar file). It is
 * limited because a shard's rows stay in memory until the shard is written.
 */
const MAX_ROWS_PER_SHARD = 100_000;

export const DATASET_OPTIONS = {
  urlColumn: {
    ...is.text("a column's name"),
    whenUnset: "url",
    describe: "The table's column that holds the URL or path.",
  },
  captionColumn: {
    ...is.text("a column's name"),
    whenUnset: "caption",
    describe: "The table's column that holds the caption.",
  },
  minSize: {
    ...is.whole(1),
    describe: "Skip a source whose short side has fewer pixels than this.",
  },
  dedupe: { ...off, describe: "Skip a source that has the same bytes as an earlier one." },
  tar: {
    ...is.whole(1, MAX_ROWS_PER_SHARD),
    describe: "Write WebDataset shards of this many rows, in place of single files.",
  },
} satisfies Record<string, Option>;
