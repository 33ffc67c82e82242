// Shards know their input again after everyday changes, and are not taken over by another.
import assert from "node:assert/strict";
import { cpSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { thumbs } from "batch-thumbs";
import sharp from "sharp";
import { fixture, folder, ROOT } from "../../helpers/command.js";
import { dataSet } from "../../helpers/data-set.js";
import { jpeg } from "../../helpers/pictures.js";
import { needs } from "../../helpers/platform.js";
import { tableOf, toCsv } from "../../helpers/shards.js";

const [A, B, EDITED] = [await jpeg(), await jpeg(80, 80), await jpeg(50, 50)];
const widthsIn = (dir, table = "out/00000.jsonl") => tableOf(dir, table).map(({ width }) => width);

/** Gives the code of the error that ended the run, or "ok". */
const outcomeOf = (dir, { input, fromList, output = "out", ...options }) =>
  thumbs({
    ...{ input: dir.path(input), fromList: fromList && dir.path(fromList) },
    ...{ output: dir.path(output), tar: 5, serial: true, ...options },
  }).then(
    ({ summary }) => summary.errors?.[0].code ?? (summary.failed > 0 ? "failed" : "ok"),
    ({ code }) => code,
  );

test("a table's input is its folder, so it can be renamed but not pointed at another", async () => {
  const dir = folder({ "in/a.jpg": A, "other/a.jpg": B, "t.csv": "url,caption\na.jpg,old\n" });
  assert.equal(await outcomeOf(dir, { input: "in", fromList: "t.csv" }), "ok");
  dir.write("renamed.csv", "url,caption\na.jpg,new\n");
  dir.write("in/a.jpg", EDITED);
  assert.equal(await outcomeOf(dir, { input: "in", fromList: "renamed.csv" }), "ok");
  assert.equal(await outcomeOf(dir, { input: "other", fromList: "renamed.csv" }), "PRUNE_REFUSED");
  assert.deepEqual(widthsIn(dir), [50]);
});

test("a renamed list of URLs keeps its pictures while its rows move and change", async (t) => {
  const { site, dir, rows, run } = await dataSet(t, 6);
  await run();
  rows.reverse().unshift([site.url("/new.jpg"), "new"]);
  rows[1][1] = "reworded";
  dir.write("renamed.csv", toCsv(rows));
  const { errors, failed, asked } = await run({ fromList: dir.path("renamed.csv") });
  assert.deepEqual([errors, failed, asked], [undefined, 0, ["/new.jpg"]]);
});

test("--input-id makes one input of two folders, and two of one", async () => {
  const dir = folder({ "first/a.jpg": A, "second/a.jpg": EDITED });
  assert.equal(await outcomeOf(dir, { input: "first", inputId: "shop" }), "ok");
  assert.equal(await outcomeOf(dir, { input: "second" }), "PRUNE_REFUSED");
  // A run without the id does not make the shards forget it.
  assert.equal(await outcomeOf(dir, { input: "first" }), "ok");
  assert.equal(await outcomeOf(dir, { input: "second", inputId: "shop" }), "ok");
  dir.write("second/a.jpg", B);
  assert.equal(await outcomeOf(dir, { input: "second", inputId: "blog" }), "PRUNE_REFUSED");
  assert.deepEqual(widthsIn(dir), [50]);
});

test("with --input-id, a list of URLs from a pipe can drop a row", async (t) => {
  const { dir, rows } = await dataSet(t, 2);
  for (const table of [rows, rows.slice(1)]) {
    const run = dir.start(["--from-list", "-", "out", "--tar", 3, "--prune", "--input-id", "set"]);
    run.child.stdin.end(toCsv(table));
    assert.equal((await run.ended).code, 0, run.stderr);
  }
  assert.equal(widthsIn(dir).length, 1);
});

test(
  "an input behind a link to each new release is the same input",
  needs("symlinks"),
  async () => {
    const dir = folder({ "1/in/a.jpg": A, "1/in/b.jpg": B, "2/in/a.jpg": A, "2/in/b.jpg": EDITED });
    for (const release of ["1", "2"]) {
      rmSync(dir.path("current"), { force: true });
      symlinkSync(release, dir.path("current"));
      assert.equal(await outcomeOf(dir, { input: "current/in" }), "ok");
    }
    assert.deepEqual(widthsIn(dir), [120, 50]);
  },
);

test("shards of the first release, copied with their input, take an edit but no stranger", async () => {
  const dir = folder({ "in/a.jpg": EDITED, "in/sub/b.jpg": B });
  cpSync(join(ROOT, "fixtures/journal-v2/classes"), dir.path("out"), { recursive: true });
  const options = { input: "in", tar: 2, size: 24 };
  assert.equal(await outcomeOf(dir, options), "PRUNE_REFUSED");
  dir.write("in/sub/b.jpg", fixture("jpeg/444.jpg"));
  assert.equal(await outcomeOf(dir, options), "ok");
  assert.equal(tableOf(dir, "out/00000.jsonl")[0].original_width, 50);
});

test("no caption reaches the journal", async () => {
  const tagged = await sharp(A)
    .withExif({ IFD0: { ImageDescription: "private words" } })
    .toBuffer();
  const dir = folder({ "in/a.jpg": tagged, "in/a.txt": "a label" });
  assert.equal(await outcomeOf(dir, { input: "in" }), "ok");
  const journal = dir
    .list("out/.thumbs")
    .map((name) => dir.read(`out/.thumbs/${name}`))
    .join();
  assert.match(journal, /00000\.tar/);
  assert.doesNotMatch(journal, /private words|a label/);
  assert.ok(!dir.read("out/00000.tar").includes("private words"));
});

test("--min-rating skips rows as --min-size does, and follows a changed sidecar", async () => {
  const stars = (count) =>
    `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="${count}"/></rdf:RDF></x:xmpmeta>`;
  for (const fromList of [undefined, "list.txt"]) {
    const dir = folder({
      "in/a.jpg": A,
      "in/a.xmp": stars(5),
      "in/b.jpg": B,
      "in/b.xmp": stars(1),
    });
    dir.write("list.txt", "a.jpg\nb.jpg\n");
    const run = (options) => outcomeOf(dir, { input: "in", fromList, ...options });
    const codes = () => tableOf(dir, "out/00000.jsonl").map(({ error_code }) => error_code);
    assert.equal(await run({}), "ok");
    assert.equal(await run({ minRating: 3 }), "PRUNE_REFUSED");
    assert.equal(await run({ minRating: 3, prune: true }), "ok");
    assert.deepEqual(codes(), [undefined, "NOT_SELECTED"]);
    dir.write("in/b.xmp", stars(4));
    assert.equal(await run({ minRating: 3 }), "ok");
    assert.deepEqual(codes(), [undefined, undefined]);
  }
});

test("a rerun with the same dates asks for no row again, and one without them for the skipped", async (t) => {
  const { run } = await dataSet(t, 2);
  assert.equal((await run({ since: "2024-01-01" })).skipped, 2);
  assert.deepEqual((await run({ since: "2024-01-01" })).asked, []);
  assert.equal((await run()).done, 2);
});
