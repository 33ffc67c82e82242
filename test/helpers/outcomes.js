// Runs the CLI over files that a test has made, and looks at what becomes of each.
import assert from "node:assert/strict";
import { all, folder } from "./command.js";
import { assertCard } from "./pictures.js";

export const inFolder = (files) =>
  folder(Object.fromEntries(Object.entries(files).map(([name, bytes]) => [`in/${name}`, bytes])));

/** Expects every file to be done, and gives each one's output, a PNG unless `flags` say otherwise. */
export async function outputsOf(files, ...flags) {
  const dir = inFolder(files);
  const format = flags.includes("-f") ? [] : ["-f", "png", "--lossless"];
  const run = await dir.run("in", "out", ...format, ...flags);
  assert.deepEqual(run.outcomes, all(Object.keys(files), "done"), run.stderr);
  return Object.fromEntries(
    run.files.map(({ source, outputs }) => [source, dir.path("out", outputs[0].path)]),
  );
}

export async function assertCards(files, size, options, ...flags) {
  for (const output of Object.values(await outputsOf(files, ...flags)))
    await assertCard(output, size, options);
}

/** Each file is `[bytes, code, pattern of its message]`. */
export async function assertRefused(files, ...flags) {
  const part = (index) =>
    Object.fromEntries(Object.entries(files).map(([name, file]) => [name, file[index]]));
  const run = await inFolder(part(0)).run("in", "out", ...flags);
  assert.deepEqual(run.outcomes, part(1), run.stderr);
  for (const { source, error } of run.files)
    assert.match(error.message, files[source][2] ?? /./, source);
}
