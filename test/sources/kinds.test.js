import assert from "node:assert/strict";
import { test } from "node:test";
import { pdf } from "../../fixtures/pdf.js";
import { folder } from "../helpers/command.js";
import { jpeg } from "../helpers/pictures.js";

const A = await jpeg();

test("what is passed over is counted by extension, with the flag that would take it", async () => {
  const others = ["scan.pdf", "a.txt", "b.TXT", "main.ts", "README", "clip.mov"];
  const dir = folder({
    ...Object.fromEntries(others.map((name) => [`in/${name}`, "text"])),
    "in/a.jpg": A,
    "in/3d.mpo": A,
    "in/Photos.photoslibrary/originals/b.jpg": A,
  });
  const { summary, stderr } = await dir.run("in", "out", "--verbose");
  assert.deepEqual([summary.done, summary.otherFiles], [2, { pdf: 1, txt: 2, ts: 1, "": 1 }]);
  assert.match(
    stderr,
    /1 clip \(--video makes posters\) and 5 other files \(1 \.pdf, 2 \.txt, .*--pdf/,
  );
  assert.deepEqual(stderr.match(/(?<=^ignored ).*/gm).sort(), others.sort());
  assert.match(summary.notes[0], /left out the Photos library Photos\.photoslibrary/);
  for (const inputs of [["in/Photos.photoslibrary"], ["in/Photos.photoslibrary", "in/a.jpg"]])
    assert.equal((await dir.run(...inputs, "named", "--dry-run")).summary.total, inputs.length);
});

test("a PDF that is named is taken, and those in a folder beside it are not", async () => {
  const dir = folder({ "named.pdf": pdf(), "in/a.jpg": A, "in/private.pdf": pdf() });
  const { outcomes } = await dir.run("named.pdf", "in", "out");
  assert.deepEqual(outcomes, { "named.pdf": "done", "in/a.jpg": "done" });
  assert.deepEqual((await dir.run("in/*.pdf", "all")).outcomes, { "private.pdf": "done" });
});

test("filters apply to files that are named one by one", async () => {
  const dir = folder({ "a.jpg": A, "b.jpg": A });
  const { outcomes } = await dir.run("a.jpg", "b.jpg", "out", "--exclude", "b.*");
  assert.deepEqual(outcomes, { "a.jpg": "done" });
});
