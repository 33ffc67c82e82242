import { type Option, off } from "./option.ts";
import * as is from "./values.ts";

/** The rows of the shard in hand are kept in memory. */
const MAX_ROWS_PER_SHARD = 100_000;

export const DATASET_OPTIONS = {
  urlColumn: {
    ...is.text("a column's name"),
    describe: "The column of a table that holds the URL or path; url unless set",
  },
  captionColumn: {
    ...is.text("a column's name"),
    describe: "The column of a table that holds the caption; caption unless set",
  },
  minSize: { ...is.whole(1), describe: "Skip a source whose short side is smaller" },
  dedupe: { ...off, describe: "Skip a source with the bytes of an earlier one" },
  tar: {
    ...is.whole(1, MAX_ROWS_PER_SHARD),
    describe: "Write WebDataset shards of this many rows, in place of single files",
  },
} satisfies Record<string, Option>;
