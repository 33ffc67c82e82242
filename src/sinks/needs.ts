/** What each kind of sink needs from its sources. Sources are set up first, so it is stated here. */
import { basename } from "node:path";
import { columnsIn } from "../plan/naming.ts";
import type { SourceOptions } from "../sources/choose.ts";
import { captionColumnOf } from "../sources/list/row.ts";

/** `SourceOptions` documents each field. */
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
  // Standard output has no extension, so its format is chosen by looking into the source.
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
  // A sample is named by its row, so a listed file's neighbours matter only for its sidecar.
  needsNeighbours: !fromList || presets[0].metadata !== "none" || select !== undefined,
  keepsRepeats: true,
  keepsAbsolutePaths: true,
  honoursOptOut: !takeOptedOut,
  // A shard never takes the name of a picture.
  protectsLeftOut: false,
  // A shard records the SHA-256 of each source, which takes all of its bytes.
  needsLocalFile: true,
});
