/**
 * Declares what each kind of output (files or tar shards) needs from its sources. This is separate
 * from the code that writes the outputs (the sinks), because a run sets up its sources before it
 * opens its sink.
 */
import { basename } from "node:path";
import { columnsIn } from "../plan/naming.ts";
import type { SourceOptions } from "../sources/choose.ts";
import { captionColumnOf } from "../sources/list/row.ts";

/** The options that a sink sets for the sources. Each field is documented in src/sources/. */
type SinkNeeds = Pick<
  SourceOptions,
  | "takesCaptions"
  | "needsNeighbours"
  | "keepsRepeats"
  | "keepsAbsolutePaths"
  | "honoursOptOut"
  | "needsLocalFile"
  | "protectsLeftOut"
  | "usedColumns"
>;

interface SinkChoice {
  output: string;
  presets: { name?: string; metadata?: string }[];
  tar?: number;
  captionColumn?: string;
  fromList?: unknown;
  select?: object;
  takeOptedOut: boolean;
}

export const sinkNeeds = (choice: SinkChoice): SinkNeeds =>
  choice.tar === undefined ? needsOfFiles(choice) : needsOfShards(choice);

const needsOfFiles = ({ output, presets }: SinkChoice): SinkNeeds => ({
  takesCaptions: false,
  needsNeighbours: true,
  keepsRepeats: presets.some(({ name }) => columnsIn(name).length > 0),
  usedColumns: presets.flatMap(({ name }) => columnsIn(name)),
  keepsAbsolutePaths: false,
  honoursOptOut: false,
  protectsLeftOut: true,
  // Standard output has no file extension, so its format is chosen by reading the source file.
  needsLocalFile: basename(output) === "-",
});

const needsOfShards = ({
  presets,
  fromList,
  select,
  takeOptedOut,
  captionColumn,
}: SinkChoice): SinkNeeds => ({
  takesCaptions: true,
  usedColumns: [captionColumnOf({ captionColumn })],
  // Entries in a shard are named by row number, so their names cannot clash. The folder of a file
  // from a list therefore has to be read only to find the file's XMP sidecar, which holds metadata
  // and ratings.
  needsNeighbours: !fromList || presets[0].metadata !== "none" || select !== undefined,
  keepsRepeats: true,
  keepsAbsolutePaths: true,
  honoursOptOut: !takeOptedOut,
  // A shard's name ends in .tar or .jsonl, so it cannot replace a picture that a filter left out.
  protectsLeftOut: false,
  // A shard records the SHA-256 of each source, so the whole source must be available as a local
  // file.
  needsLocalFile: true,
});
