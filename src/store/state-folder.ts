/** Where the journal is kept: in the output's `.thumbs/`, or under `--state-dir`. */
import { existsSync, mkdirSync } from "node:fs";
import { join, relative } from "node:path";
import { shortHash } from "../basics/hash.ts";
import { move } from "../basics/move.ts";
import { realPathOf, STATE_FOLDER } from "../basics/paths.ts";
import { look, type OutputFolder } from "./folder.ts";
import { Journal } from "./journal.ts";
import { Segments, segmentsIn } from "./segments.ts";

export interface State {
  journal: Journal;
  /** Makes its folder, before anything is recorded. */
  prepare(): void;
}

export function openState(output: OutputFolder, runId: string, stateDir?: string): State {
  const open = (folder: string): Journal => new Journal(new Segments(folder, runId));
  const usual = output.pathOf(STATE_FOLDER);
  const top = stateDir === undefined ? usual : realPathOf(stateDir);
  if (top === usual) return { journal: open(usual), prepare() {} };

  // A second output folder gets a subfolder. One that has only moved still has its outputs.
  const mark = shortHash(relative(top, output.root));
  const isAnothers = (journal: Journal): boolean =>
    journal.notesOn("output").some(({ value }) => value !== mark) &&
    !journal.entries().some(({ path }) => look(output.pathOf(path))) &&
    !journal.notesOn("shard").some(({ key }) => look(output.pathOf(key)));
  const first = existsSync(join(top, mark)) ? undefined : open(top);
  const journal = first && !isAnothers(first) ? first : open(join(top, mark));
  // What runs without --state-dir have left is read where it lies, and then moved.
  journal.include(new Segments(usual, runId));
  return {
    journal,
    prepare() {
      mkdirSync(journal.folder, { recursive: true });
      for (const name of segmentsIn(usual)) move(join(usual, name), join(journal.folder, name));
      journal.note("output", "", mark);
    },
  };
}
