import assert from "node:assert/strict";
import {
  appendFileSync,
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
} from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { thumbs } from "batch-thumbs";
import { SourceFile } from "../../dist/src/image/source-file.js";
import { HEADER, toLine } from "../../dist/src/store/journal-format.js";
import { all, folder, WITHOUT_PRIVILEGE } from "../helpers/command.js";
import { assertCard, CARD, card, jpeg, manyJpegs } from "../helpers/pictures.js";

const A = await jpeg(600, 400);
const LINUX = { skip: process.platform !== "linux" };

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

test("a source that changes while it is read gets a hash that nothing matches", async () => {
  const dir = folder({ "a.jpg": A });
  utimesSync(dir.path("a.jpg"), 1e9, 1e9);
  const file = new SourceFile(dir.path("a.jpg"));
  await file.load();
  assert.notEqual((await file.contentDuring(Promise.resolve())).hash, "");
  const changing = sleep(20).then(() => dir.write("a.jpg", Buffer.from(A).reverse()));
  assert.deepEqual(await file.contentDuring(changing), { hash: "" });
  file.close();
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
    /a_thumb\.jpg has been edited.*--force[\s\S]*c_thumb\.jpg exists, and thumbs did not make it/,
  );
  assert.deepEqual([code, dir.tree("out")], [1, before]);
  assert.equal((await dir.run("in", "out", "--force")).summary.done, 4);
  assert.equal(dir.tree("out")["c_thumb.jpg"], made["a_thumb.jpg"]);
});

test("--prune removes thumbs' own outputs whose source or variant is gone", async () => {
  const dir = folder(
    all(["in/a.jpg", "in/gone/b.jpg", "in/edited.jpg", "in/filtered.jpg", "in/broken.jpg"], A),
  );
  await dir.run("in", "out", "-f", "jpeg,png");
  for (const path of ["in/gone", "in/edited.jpg"]) rmSync(dir.path(path), { recursive: true });
  for (const path of ["out/edited_thumb.jpg", "out/mine.jpg", "in/broken.jpg"])
    dir.write(path, "text");
  const flags = ["in", "out", "--prune", "--exclude", "filtered.jpg"];
  const expected = ["a_thumb.png", "edited_thumb.png", "gone/b_thumb.jpg", "gone/b_thumb.png"];
  const before = [dir.list("out"), segments(dir)];
  assert.deepEqual(
    (await dir.thumbs(...flags, "--dry-run", "--exclude", "broken.jpg")).stdout.match(
      /(?<=^prune ).*/gm,
    ),
    expected,
  );
  assert.deepEqual([dir.list("out"), segments(dir)], before);
  assert.deepEqual((await dir.run(...flags)).summary.pruned, expected);
  assert.deepEqual(
    dir.list("out"),
    before[0].filter((path) => !expected.includes(path)),
  );
  assert.equal(existsSync(dir.path("out/gone")), false);
});

test("--prune spares what could not be seen, and refuses an empty input", LINUX, async () => {
  const dir = folder(all(["in/a.jpg", "in/locked/b.jpg", "disk/c.jpg"], A));
  symlinkSync("../disk", dir.path("in/mounted.v2"));
  await dir.run("in", "out");
  chmodSync(dir.path("in/locked"), 0);
  renameSync(dir.path("disk"), dir.path("unplugged"));
  const { summary } = await dir.start(["in", "out", "--prune", "--json"], {
    via: WITHOUT_PRIVILEGE,
  }).ended;
  chmodSync(dir.path("in/locked"), 0o700);
  assert.deepEqual(summary.pruned, []);
  mkdirSync(dir.path("empty"));
  const { code, stderr } = await dir.run("empty", "out", "--prune");
  assert.match(stderr, /no images.*mounted/);
  assert.deepEqual([code, dir.list("out").length], [2, 3]);
});

test(
  "--prune follows neither a journal entry nor a link out of the output folder",
  LINUX,
  async () => {
    const dir = await afterOneRun();
    const entry = JSON.parse(
      dir
        .read(segments(dir)[0])
        .toString()
        .split("\n")
        .find((line) => line.includes("sub/b"))
        .slice(9),
    );
    renameSync(dir.path("out/sub"), dir.path("elsewhere"));
    symlinkSync("../elsewhere", dir.path("out/sub"));
    const paths = ["../elsewhere/b_thumb.jpg", dir.path("elsewhere/b_thumb.jpg")];
    dir.write(
      "out/.thumbs/journal-x.log",
      HEADER + paths.map((path) => toLine({ ...entry, path })).join(""),
    );
    rmSync(dir.path("in/sub"), { recursive: true });
    assert.deepEqual((await dir.run("in", "out", "--prune")).summary.pruned, []);
    assert.deepEqual(dir.list("elsewhere"), ["b_thumb.jpg"]);
  },
);

test("runs at the same time, even with different options, do not corrupt each other", async () => {
  const dir = folder(await manyJpegs(60));
  const runs = await Promise.all([50, 50, 70].map((size) => dir.run("in", "out", "-s", size)));
  assert.deepEqual(
    runs.map(({ code }) => code),
    [0, 0, 0],
  );
  assert.equal((await dir.run("in", "out", "-s", 50)).code, 0);
  await dir.run("in", "clean", "-s", 50);
  assert.deepEqual(dir.tree("out"), dir.tree("clean"));
});

test("three shards at once make what one run makes, and prune only their own", async () => {
  const dir = folder({ ...(await manyJpegs(45)), ...all(["in/x.jpg", "in/x.png", "in/x.gif"], A) });
  const flags = ["-f", "webp", "--manifest", "--placeholder", "--prune"];
  await dir.run("in", "one", ...flags);
  const shards = await Promise.all(
    [1, 2, 3].map((index) => dir.run("in", "out", ...flags, "--shard", `${index}/3`)),
  );
  assert.equal(
    shards.reduce((sum, { summary }) => sum + summary.done, 0),
    48,
  );
  assert.equal((await dir.run("in", "out", ...flags)).summary.fresh, 48);
  assert.deepEqual(dir.tree("out"), dir.tree("one"));

  const gone = shards[0].files.find(({ source }) => !source.startsWith("x"));
  rmSync(dir.path("in", gone.source));
  assert.deepEqual((await dir.run("in", "out", ...flags, "--shard", "2/3")).summary.pruned, []);
  assert.deepEqual((await dir.run("in", "out", ...flags, "--shard", "1/3")).summary.pruned, [
    gone.outputs[0].path,
  ]);
});
