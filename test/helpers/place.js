// A folder in which a test runs the library, and looks at the journal.
import { cpSync, readdirSync, renameSync, rmSync } from "node:fs";
import { thumbs } from "batch-thumbs";
import { folder } from "./command.js";
import { card } from "./pictures.js";

/** A JPEG with a capture time, such as "2024:06:15 10:00:00". */
export const dated = (DateTimeOriginal, width = 90, height = 60) =>
  card(width, height).withExif({ IFD2: { DateTimeOriginal } }).jpeg().toBuffer();

/** A new folder with these files. Its `run` takes paths from there, and adds each source's outcome. */
export function place(files) {
  const dir = folder(files);
  const run = async (input, options = {}) => {
    const paths = {
      input: [input].flat().map((one) => dir.path(one)),
      output: dir.path(options.output ?? "out"),
      ...(options.fromList && { fromList: dir.path(options.fromList) }),
    };
    const { summary, results } = await thumbs({ ...options, ...paths });
    const outcomes = Object.fromEntries(
      results.map(({ source, status, error }) => [source, error?.code ?? status]),
    );
    return { ...summary, results, outcomes };
  };
  const move = (from, to) => renameSync(dir.path(from), dir.path(to));
  /** Moves a folder as a new checkout does, so that every inode is new. */
  const checkOut = (from, to) => {
    cpSync(dir.path(from), dir.path(to), { recursive: true });
    rmSync(dir.path(from), { recursive: true });
  };
  const journal = (state = "out/.thumbs") =>
    readdirSync(dir.path(state), { recursive: true })
      .filter((name) => name.endsWith(".log"))
      .map((name) => dir.read(`${state}/${name}`))
      .join("");
  const remove = (path) => rmSync(dir.path(path), { recursive: true });
  return { ...dir, run, move, checkOut, journal, remove };
}

/** Rewrites the journal in `out` as an earlier release would have written it. `change` edits a record. */
export async function rewriteJournal(dir, change, state = "out/.thumbs") {
  const { HEADER, toLine } = await import("../../dist/src/store/journal-format.js");
  const lines = dir.journal(state).trimEnd().split("\n");
  const records = lines.map((line) => JSON.parse(line.slice(9))).filter(({ journal }) => !journal);
  for (const record of records) change(record);
  dir.remove(state);
  dir.write(`${state}/journal-old.log`, HEADER + records.map(toLine).join(""));
}
