import assert from "node:assert/strict";
import { appendFileSync, cpSync, readdirSync, rmSync, statSync, truncateSync } from "node:fs";
import { test } from "node:test";
import { thumbs } from "batch-thumbs";
import { all, folder } from "../helpers/command.js";
import { assertCard, CARD, card, jpeg } from "../helpers/pictures.js";

const A = await jpeg(600, 400);

async function afterOneRun(...flags) {
  const dir = folder({ "in/a.jpg": A, "in/sub/b.jpg": await jpeg(300, 300) });
  return { ...dir, first: await dir.run("in", "out", ...flags) };
}
const segments = (dir) => readdirSync(dir.path("out/.thumbs")).map((name) => `out/.thumbs/${name}`);
const records = ({ files }) =>
  files.map(({ status, ms, ...rest }) => rest).sort((a, b) => a.source.localeCompare(b.source));
const BOTH = ["a.jpg", "sub/b.jpg"];

test("a rerun is fresh, with the same records, and starts no worker", async () => {
  const dir = await afterOneRun("--placeholder");
  dir.write("spy.cjs", 'process.on("worker", () => console.error("a worker started"))');
  const rerun = (...flags) =>
    dir.start(["in", "out", "--json", "--placeholder", "-j", 2, ...flags], {
      node: ["-r", "./spy.cjs"],
    }).ended;
  const second = await rerun();
  assert.deepEqual(second.outcomes, all(BOTH, "fresh"));
  assert.deepEqual(records(second), records(dir.first));
  assert.doesNotMatch(second.stderr, /a worker/);
  assert.match((await rerun("--force")).stderr, /a worker/);
  assert.ok(!dir.read(segments(dir)[0]).includes(dir.root));
});

test("only an option that affects an output makes it stale", async () => {
  const dir = await afterOneRun("-f", "png");
  assert.equal(
    (
      await dir.run(
        "in",
        "out",
        "-f",
        "png",
        "-q",
        10,
        "--position",
        "top",
        "--background",
        "red",
        "-j",
        1,
      )
    ).summary.fresh,
    2,
  );
  assert.equal((await dir.run("in", "out", "-f", "png", "-s", 90)).summary.done, 2);
  await assertCard(dir.path("out/a_thumb.png"), "90x60");
});

test("adding a format or a placeholder leaves the other outputs alone", async () => {
  const dir = await afterOneRun();
  const { ino, mtimeMs } = statSync(dir.path("out/a_thumb.jpg"));
  for (const flags of [
    ["-f", "jpeg,webp"],
    ["-f", "jpeg,webp", "--placeholder"],
  ]) {
    const { files, summary } = await dir.run("in", "out", ...flags);
    assert.deepEqual([summary.done, files[0].outputs.length], [2, 2]);
    assert.equal((await dir.run("in", "out", ...flags)).summary.fresh, 2);
  }
  const after = statSync(dir.path("out/a_thumb.jpg"));
  assert.deepEqual([after.ino, after.mtimeMs], [ino, mtimeMs]);
});

test("content decides when only mtimes differ", async () => {
  const uncompressed = (colours) =>
    card(120, 80, { colours }).tiff({ compression: "none" }).toBuffer();
  const dir = await afterOneRun();
  dir.write("in/c.tif", await uncompressed(CARD));
  await dir.run("in", "out");
  for (const name of ["in", "out"])
    cpSync(dir.path(name), dir.path("moved", name), { recursive: true });
  dir.write("moved/in/c.tif", await uncompressed(CARD.toReversed()));
  assert.deepEqual((await dir.run("moved/in", "moved/out")).outcomes, {
    ...all(BOTH, "fresh"),
    "c.tif": "done",
  });
  await assertCard(dir.path("moved/out/c_thumb.jpg"), "120x80", { colours: CARD.toReversed() });
});

test("a missing, empty or cut-off output is made again", async () => {
  const dir = await afterOneRun();
  const whole = dir.tree("out");
  for (const harm of [rmSync, (path) => truncateSync(path, 0), (path) => truncateSync(path, 500)]) {
    harm(dir.path("out/a_thumb.jpg"));
    assert.deepEqual((await dir.run("in", "out")).outcomes, {
      "a.jpg": "done",
      "sub/b.jpg": "fresh",
    });
    assert.deepEqual(dir.tree("out"), whole);
  }
});

test("a damaged journal costs work, never correctness", async () => {
  const harms = [
    (text) => text.replaceAll('"width":256', '"width":255'),
    (text) => text.slice(0, -40),
    () => "\0\xff\n{\n\n",
    () => "",
  ];
  for (const harm of harms) {
    const dir = await afterOneRun();
    const whole = dir.tree("out");
    dir.write(segments(dir)[0], harm(dir.read(segments(dir)[0]).toString()));
    const second = await dir.run("in", "out");
    assert.ok(second.summary.done > 0);
    assert.deepEqual([records(second), dir.tree("out")], [records(dir.first), whole]);
    assert.equal((await dir.run("in", "out")).summary.fresh, 2);
  }
});

test("the journal does not grow with reruns or with files that have gone", async () => {
  const dir = await afterOneRun();
  for (let round = 0; round < 30; round++) {
    dir.write(`in/${round}.jpg`, A);
    await thumbs({ input: dir.path("in"), output: dir.path("out"), size: 20 + (round >> 3) });
    for (const path of [`in/${round}.jpg`, `out/${round}_thumb.jpg`]) rmSync(dir.path(path));
  }
  const lines = segments(dir).flatMap((path) => dir.read(path).toString().trim().split("\n"));
  assert.ok(lines.length <= 15, `${lines.length} lines`);
});

test("a file that thumbs did not make, or that was edited, is replaced only with --force", async () => {
  const dir = await afterOneRun();
  const made = dir.tree("out");
  appendFileSync(dir.path("out/a_thumb.jpg"), "retouched");
  dir.write("in/c.jpg", A);
  dir.write("out/c_thumb.jpg", "mine");
  dir.write("in/same.jpg", await jpeg(300, 300));
  dir.write("out/same_thumb.jpg", dir.read("out/sub/b_thumb.jpg"));
  const before = dir.tree("out");
  const { code, outcomes, stderr } = await dir.run("in", "out");
  assert.deepEqual(outcomes, {
    ...all(["a.jpg", "c.jpg"], "OUTPUT_EXISTS"),
    "same.jpg": "done",
    "sub/b.jpg": "fresh",
  });
  assert.match(
    stderr,
    /a_thumb\.jpg has been edited.*--force[\s\S]*c_thumb\.jpg exists, and thumbs has no record of making it/,
  );
  assert.deepEqual([code, dir.tree("out")], [1, before]);
  assert.equal((await dir.run("in", "out", "--force")).summary.done, 4);
  assert.equal(dir.tree("out")["c_thumb.jpg"], made["a_thumb.jpg"]);
});
