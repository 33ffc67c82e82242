/**
 * Declares what each kind of output (files or tar shards) needs from its sources. This is separate
 * from the code that writes the outputs (the sinks), because a run sets up its sources before it
 * opens its sink.
 */
import { basename } from "node:path";
import { columnsIn } from "../plan/naming.ts";
import type { SourceOptions } from "../sources/choose.ts";
import { captionColumnOf } from "../sources/list/row.ts";

/**
 * The options for listing and fetching sources that depend on the kind of output. Each field is
 * documented in src/sources/.
 */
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
  // `needsNeighbours` asks for a listing of each source's folder. Shards do not need that listing
  // to avoid name clashes, because their entries are named by row number. So with an input list,
  // ask for it only if the run needs metadata or ratings, which may be in an XMP sidecar beside the
  // source.
  needsNeighbours: !fromList || presets[0].metadata !== "none" || select !== undefined,
  keepsRepeats: true,
  keepsAbsolutePaths: true,
  honoursOptOut: !takeOptedOut,
  // Pictures that a filter left out need no protection from being overwritten, because a shard's
  // file names end in .tar or .jsonl.
  protectsLeftOut: false,
  // A shard records the SHA-256 of each source, so the whole source must be available as a local
  // file.
  needsLocalFile: true,
});
