/**
 * Opens the sink, which stores the outputs in a folder, in one file or in tar shards. It also sets
 * up the scratch folder for temporary files. Both last for one pass over the input.
 */
import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { remove } from "../basics/move.ts";
import { isOneFile, notOnePicture } from "../options/destination.ts";
import type { FileOptions } from "../sinks/file.ts";
import { type FolderOptions, folderSink } from "../sinks/folder/sink.ts";
import type { Sink } from "../sinks/sink.ts";
import type { TarOptions } from "../sinks/tar/sink.ts";
import type { Inputs } from "../sources/choose.ts";
import type { Input, Source } from "../sources/source.ts";
import { openStore } from "../store/open.ts";
import type { StoreOptions } from "../store/store.ts";
import type { Suspects } from "../store/suspects.ts";
import { readLogos } from "./logos.ts";
import { measure } from "./measure.ts";

type SinkOptions = Omit<
  FileOptions & FolderOptions & StoreOptions & TarOptions,
  "measure" | "tar" | "presets"
> & {
  presets: FolderOptions["presets"];
  tar?: number;
};

export interface OpenOutput {
  sink: Sink;
  scratch: string;
  suspects?: Suspects;
  /**
   * Messages from the storage (a folder or a bucket) to show in the run's summary. The storage may
   * add more while the run is in progress.
   */
  notes: string[];
  /** Creates the scratch folder. Nothing is written to the disk before this is called. */
  begin(): Promise<void>;
  close(): Promise<void>;
}

export async function openOutput(
  input: Input,
  inputs: Inputs,
  given: SinkOptions,
): Promise<OpenOutput> {
  const store = isOneFile(given.output)
    ? undefined
    : await openStore(given.output, inputs.roots, { ...given, measure });
  const logos = await readLogos(given.presets, store?.places.stateFolder);
  const options = { ...given, measure, presets: logos.presets };
  const scratch = store?.scratch ?? join(tmpdir(), `thumbs-${randomUUID()}`);

  async function chooseSink(): Promise<Sink> {
    const { tar } = options;
    if (!store) {
      if (input.absenceOf) throw notOnePicture(given.output, "the input is a prefix");
      const { fileSink } = await import("../sinks/file.ts");
      return fileSink((input.sources as Source[])[0], scratch, options);
    }
    if (tar)
      return (await import("../sinks/tar/sink.ts")).tarSink(input, inputs, store, {
        ...options,
        tar,
      });
    return folderSink(input, inputs, store, options);
  }
  const sink = await chooseSink();
  const [{ lookahead }, puts] = [input, store?.storage.lookahead];
  if (puts) input.lookahead = () => Math.max(lookahead?.() ?? 0, puts);
  return {
    sink,
    scratch,
    // A run notes which sources it is rendering, so that after a crash the next run knows the
    // suspects. A dry run does not do this, because the notes go into the scratch folder, which a
    // dry run does not create.
    suspects: options.dryRun ? undefined : store?.suspects,
    notes: store?.storage.notes ?? [],
    async begin() {
      if (store) await store.begin();
      else mkdirSync(scratch, { mode: 0o700 });
      if (options.dryRun) return;
      sink.begin?.();
      logos.copyTo(scratch);
    },
    close: async () => (store ? store.close() : remove(scratch)),
  };
}
