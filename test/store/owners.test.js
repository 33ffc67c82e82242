import assert from "node:assert/strict";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  statSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { toLine } from "../../dist/src/store/journal-format.js";
import { verdict } from "../../dist/src/store/verdict.js";
import { all, fixture, folder, ROOT } from "../helpers/command.js";
import { assertCard, CARD, card, jpeg, manyJpegs, png } from "../helpers/pictures.js";
import { dated, place } from "../helpers/place.js";

const [A, B, C, D] = await Promise.all([600, 500, 450, 420].map((width) => jpeg(width, 400)));

test("the verdict, as a table", () => {
  const [other, inPlace, force] = [
    { isOfOtherInput: true },
    { isAmongOriginals: true },
    { force: true },
  ];
  const table = [
    ["nothing", {}, "allow", "kept"],
    ["same bytes", { ...other, ...inPlace }, "adopt", "kept"],
    ["same bytes", { isSource: true, ...force }, "UNSAFE_OUTPUT", "kept"],
    ["cut-off copy", inPlace, "allow", "kept"],
    ["our output", inPlace, "allow", "allow"],
    ["our output", other, "NAME_COLLISION", "kept"],
    ["our output", { ...other, ...force }, "allow", "kept"],
    ["edited output", {}, "OUTPUT_EXISTS", "kept"],
    ["edited output", force, "allow", "kept"],
    ["edited output", { ...inPlace, ...force }, "UNSAFE_OUTPUT", "kept"],
    ["unknown file", {}, "OUTPUT_EXISTS", "kept"],
    ["unknown file", force, "allow", "kept"],
    ["unknown file", { ...inPlace, ...force }, "UNSAFE_OUTPUT", "kept"],
    ["folder", force, "OUTPUT_EXISTS", "kept"],
  ];
  for (const [found, facts, ...expected] of table) {
    const [replace, prune] = ["replace", "prune"].map((intent) =>
      verdict(intent, { found, ...facts }),
    );
    assert.deepEqual(
      [replace.code ?? replace, prune.code ? "kept" : prune],
      expected,
      JSON.stringify([found, facts]),
    );
  }
});

test("another input's namesake collides, as a folder or as one file", async () => {
  for (const file of ["", "/IMG_0001.jpg"]) {
    const dir = place({ "A/IMG_0001.jpg": A, "B/IMG_0001.jpg": B });
    await dir.run(`A${file}`);
    for (const _ of [1, 2])
      assert.deepEqual((await dir.run(`B${file}`)).outcomes, { "IMG_0001.jpg": "NAME_COLLISION" });
    await assertCard(dir.path("out/IMG_0001_thumb.jpg"), "256x171");
    dir.write("A/IMG_0001.jpg", C);
    assert.equal((await dir.run(`A${file}`)).done, 1);
    assert.equal((await dir.run(`B${file}`, { force: true })).done, 1);
    assert.equal((await dir.run(`A${file}`)).failed, 1);
  }
});

test("a picture in common does not make two inputs one", async () => {
  const dir = place({
    "A/logo.jpg": C,
    "A/x.jpg": A,
    "A/only.jpg": D,
    "B/logo.jpg": C,
    "B/x.jpg": B,
  });
  await dir.run("A");
  const before = dir.tree("out");
  const { outcomes, pruned } = await dir.run("B", { prune: true });
  assert.deepEqual([outcomes, pruned], [{ "logo.jpg": "fresh", "x.jpg": "NAME_COLLISION" }, []]);
  assert.deepEqual([(await dir.run("A")).fresh, dir.tree("out")], [3, before]);
});

test("a run prunes only its own input's outputs", async () => {
  const dir = place({
    "A/a.jpg": A,
    "A/trip/t.jpg": B,
    "A/trip/u.jpg": D,
    "B/b.jpg": C,
    "B/c.jpg": C,
  });
  await dir.run("A");
  for (const input of ["B", "A/trip/*.jpg", "A/trip", "A/*.jpg", "A"])
    assert.deepEqual((await dir.run(input, { prune: true })).pruned, [], input);
  for (const path of ["A/a.jpg", "B/b.jpg"]) dir.remove(path);
  assert.deepEqual((await dir.run("A/**/*.png", { prune: true })).pruned, []);
  assert.deepEqual((await dir.run("B", { prune: true })).pruned, ["b_thumb.jpg"]);
  assert.deepEqual((await dir.run("A/**/{a..t}.jpg", { prune: true })).pruned, ["a_thumb.jpg"]);
});

test("an input is known again after a rename or a checkout, by no stored path", async (t) => {
  const dir = place({
    "secret/in/1.jpg": A,
    "secret/in/2.jpg": B,
    "secret/in/3.jpg": C,
    "secret/in/4.jpg": D,
  });
  await dir.run("secret/in", { output: "secret/out" });
  dir.checkOut("secret", "checkout");
  for (const name of [1, 4]) dir.write(`checkout/in/${name}.jpg`, await jpeg(300, 300));
  dir.remove("checkout/in/2.jpg");
  const moved = await dir.run("checkout/in", { output: "checkout/out", prune: true });
  assert.deepEqual([moved.done, moved.fresh, moved.pruned], [2, 1, ["2_thumb.jpg"]]);

  if (statSync(dir.root).birthtimeMs === 0) return t.skip("this disk keeps no birth times");
  dir.move("checkout/out", "out");
  dir.move("checkout/in", "renamed");
  for (const name of [1, 3, 4]) dir.write(`renamed/${name}.jpg`, B);
  assert.equal((await dir.run("renamed")).done, 3);
  assert.doesNotMatch(dir.journal(), /secret|checkout|renamed|case-/);
});

test("shards that see the input at different paths become one input's in the last run", async () => {
  const dir = place(await manyJpegs(12));
  for (const mount of ["m1", "m2"]) cpSync(dir.path("in"), dir.path(mount), { recursive: true });
  await Promise.all([dir.run("m1", { shard: "1/2" }), dir.run("m2", { shard: "2/2" })]);
  assert.equal((await dir.run("in")).fresh, 12);
  dir.remove("in/d0");
  const { fresh, pruned } = await dir.run("in", { prune: true });
  assert.deepEqual([fresh, pruned.length], [8, 4]);
});

test("a folder of copies gains no right to the other outputs", async () => {
  const shoot = {
    "shoot/1.jpg": A,
    "shoot/2.jpg": B,
    "shoot/3.jpg": C,
    "shoot/4.jpg": D,
    "shoot/5.jpg": D,
  };
  const dir = place({
    ...shoot,
    "selects/1.jpg": A,
    "selects/2.jpg": B,
    "selects/3.jpg": C,
    "selects/4.jpg": A,
  });
  await dir.run("shoot");
  const before = dir.tree("out");
  const { outcomes, pruned } = await dir.run("selects", { prune: true });
  assert.deepEqual(outcomes, {
    ...all(["1.jpg", "2.jpg", "3.jpg"], "fresh"),
    "4.jpg": "NAME_COLLISION",
  });
  assert.deepEqual([pruned, dir.tree("out"), (await dir.run("shoot")).fresh], [[], before, 5]);
});

test("a second card among several inputs neither replaces nor prunes the first's", async () => {
  const first = await dated("2024:06:15 10:00:00");
  const dir = place({ "card/1.jpg": first, "card/2.jpg": B, "scans/s.jpg": D });
  await dir.run(["card", "scans"]);
  const before = dir.tree("out");
  dir.move("card", "first");
  dir.write("card/1.jpg", await dated("2024:07:01 09:00:00", 100));
  await assert.rejects(dir.run(["card", "scans"], { prune: true }), { code: "PRUNE_REFUSED" });
  assert.deepEqual((await dir.run(["card", "scans"])).outcomes, {
    "card/1.jpg": "NAME_COLLISION",
    "scans/s.jpg": "fresh",
  });
  assert.deepEqual(dir.tree("out"), before);
  dir.move("card", "second");
  dir.move("first", "card");
  assert.equal((await dir.run(["card", "scans"], { prune: true })).fresh, 3);
});

test("other folders of one parent are another input to shards", async () => {
  const dir = place({ "a/1.jpg": A, "b/2.jpg": B, "c/3.jpg": C, "d/4.jpg": D });
  await dir.run(["b", "c"], { tar: 1 });
  const before = dir.tree("out");
  await assert.rejects(dir.run(["a", "d"], { tar: 1, prune: true }), { code: "NAME_COLLISION" });
  assert.deepEqual(dir.tree("out"), before);
  assert.equal((await dir.run(["c", "b"], { tar: 1 })).fresh, 2);
  const { failed, errors } = await dir.run(["a", "b", "c"], { tar: 1 });
  assert.deepEqual([failed, errors, dir.list("out").includes("00002.tar")], [0, undefined, true]);
});

test("a second card at the same place neither replaces nor prunes the first's", async () => {
  const dir = place({ "card/1.jpg": await dated("2024:06:15 10:00:00"), "card/2.jpg": B });
  await dir.run("card");
  const before = dir.tree("out");
  dir.move("card", "first");
  dir.write("card/1.jpg", await dated("2024:07:01 09:00:00", 100));
  dir.write("card/3.jpg", C);
  await assert.rejects(dir.run("card", { prune: true }), { code: "PRUNE_REFUSED" });
  assert.deepEqual((await dir.run("card")).outcomes, {
    "1.jpg": "NAME_COLLISION",
    "3.jpg": "done",
  });
  assert.deepEqual((await dir.run("card", { prune: true })).pruned, []);
  const { "3_thumb.jpg": _, ...kept } = dir.tree("out");
  assert.deepEqual(kept, before);
});

test("in a new folder at the same place, a namesake of the same time is an edit", async () => {
  const dir = place({ "in/1.jpg": await dated("2024:06:15 10:00:00"), "in/2.jpg": B });
  await dir.run("in");
  dir.checkOut("in", "old");
  dir.write("in/1.jpg", await dated("2024:06:15 10:00:00", 100));
  assert.deepEqual((await dir.run("in")).outcomes, { "1.jpg": "done" });
  await assertCard(dir.path("out/1_thumb.jpg"), "100x60");
});

test("a subfolder that has become empty keeps its outputs, until it is deleted", async () => {
  const dir = place({ "in/a.jpg": A, "in/disk/2024/b.jpg": B });
  await dir.run("in");
  dir.remove("in/disk/2024");
  const { pruned, notes } = await dir.run("in", { prune: true });
  assert.deepEqual([pruned, notes.length], [[], 1]);
  assert.match(notes[0], /folder disk is empty.*outputs were kept/);
  dir.remove("in/disk");
  assert.deepEqual((await dir.run("in", { prune: true })).pruned, ["disk/2024/b_thumb.jpg"]);
});

test("in place, --force replaces nothing that is not our output", async () => {
  const dir = place({ "d/a.jpg": A, "d/index.html": "my page" });
  await dir.run("d", { output: "d" });
  dir.write("d/a_thumb.jpg", B);
  const before = dir.tree("d");
  for (const [input, options] of [["d"], ["d/a.jpg"], ["d", { include: "a.jpg", prune: true }]]) {
    const { outcomes } = await dir.run(input, { ...options, output: "d", force: true });
    assert.deepEqual(outcomes, { "a.jpg": "UNSAFE_OUTPUT" });
  }
  await assert.rejects(dir.run("d", { output: "d", force: true, gallery: true }), /index\.html/);
  assert.deepEqual(dir.tree("d"), before);
});

test("a change that keeps size and mtime is noticed, and a harmless one is hashed once", async (t) => {
  const tiff = (colours) => card(120, 80, { colours }).tiff({ compression: "none" }).toBuffer();
  const [plain, reversed] = [await tiff(CARD), await tiff(CARD.toReversed())];
  const dir = place({ "in/a.tif": plain, "in/b.tif": reversed });
  const settle = async () => {
    for (const name of ["a", "b"]) utimesSync(dir.path(`in/${name}.tif`), 1e9, 1e9);
    await sleep(30);
    return (await dir.run("in")).outcomes;
  };
  await settle();
  if (statSync(dir.path("in/a.tif")).ctimeMs === 1e12)
    return t.skip("this disk keeps no change times");
  for (const [from, to] of ["at", "ba", "tb"]) dir.move(`in/${from}.tif`, `in/${to}.tif`);
  assert.deepEqual(await settle(), all(["a.tif", "b.tif"], "done"));
  await assertCard(dir.path("out/a_thumb.jpg"), "120x80", { colours: CARD.toReversed() });
  await assertCard(dir.path("out/b_thumb.jpg"), "120x80");
  dir.write("in/a.tif", plain);
  assert.deepEqual(await settle(), { "a.tif": "done", "b.tif": "fresh" });
  await assertCard(dir.path("out/a_thumb.jpg"), "120x80");
  const journal = dir.journal();
  assert.deepEqual([(await dir.run("in")).fresh, dir.journal()], [2, journal]);
});

test("a renamed folder and a second copy take the outputs that exist", async () => {
  const dir = folder({ "in/old/a.jpg": A, "in/old/b.heic": fixture("formats/card.heic") });
  dir.write("spy.cjs", 'process.on("worker", () => console.error("a worker started"))');
  const run = (...flags) =>
    dir.start(
      ["in", "out", "--json", "-j", 2, "-s", "40,80", "--placeholder", "--prune", ...flags],
      { node: ["-r", "./spy.cjs"] },
    ).ended;
  const { files } = await run();
  const made = dir.tree("out/old");
  renameSync(dir.path("in/old"), dir.path("in/new"));
  dir.write("in/copy/a.jpg", A);
  const second = await run();
  assert.doesNotMatch(second.stderr, /a worker/);
  assert.deepEqual(
    [second.summary.done, dir.tree("out/new"), existsSync(dir.path("out/old"))],
    [3, made, false],
  );
  const placeholderOf = (results, name) =>
    results.find(({ source }) => source === name).placeholder;
  assert.deepEqual(placeholderOf(second.files, "copy/a.jpg"), placeholderOf(files, "old/a.jpg"));

  // An output that was edited is no longer the picture of those bytes.
  for (const path of ["new", "copy"])
    dir.write(`out/${path}/a_thumb_40.jpg`, dir.read(`out/${path}/a_thumb_40.jpg`).reverse());
  dir.write("in/third.jpg", A);
  assert.match((await run()).stderr, /a worker/);
  await assertCard(dir.path("out/third_thumb_40.jpg"), "40x27", { tolerance: 20 });
});

test("copies of one photo share an output that is named by its hash", async () => {
  const dir = place({ "in/a.jpg": A, "in/b.jpg": A, "in/c.jpg": C });
  const run = (options) => dir.run("in", { name: "{hash}.{ext}", prune: true, ...options });
  assert.deepEqual([(await run()).done, (await run()).fresh, dir.list("out").length], [3, 3, 2]);
  for (const [gone, left] of [
    ["a", "b"],
    ["b", "a"],
  ]) {
    dir.write(`in/${left}.jpg`, A);
    await run();
    dir.remove(`in/${gone}.jpg`);
    assert.deepEqual((await run({ exclude: `${left}.jpg` })).pruned, []);
  }
  dir.remove("in/a.jpg");
  assert.equal((await run()).pruned.length, 1);
});

test("format 1's entries go to the input that has their sources", async () => {
  const dir = place({
    "other/z.jpg": A,
    "other/kept.jpg": B,
    "in/z.jpg": fixture("jpeg/420.jpg"),
    "in/sub/b.png": await png(),
    "in/sub/c.jpg": C,
  });
  cpSync(join(ROOT, "fixtures/journal-v1"), dir.path("out"), { recursive: true });
  const stranger = await dir.run("other", { prune: true });
  assert.deepEqual([stranger.outcomes["z.jpg"], stranger.pruned], ["NAME_COLLISION", []]);
  const owner = await dir.run("in", { include: "z.jpg", manifest: true });
  assert.deepEqual(owner.outcomes, { "z.jpg": "done" });
  dir.remove("in/sub/b.png");
  assert.deepEqual((await dir.run("in", { prune: true })).pruned, ["sub/b_thumb.png"]);

  dir.write("out/.thumbs/journal-x.log", toLine({ journal: 3 }));
  await assert.rejects(dir.run("in"), { code: "NEWER_JOURNAL" });
});

test("zeros or a long line in the journal cost only the lines that they touch", async () => {
  const dir = place(await manyJpegs(9));
  await dir.run("in");
  const [name] = readdirSync(dir.path("out/.thumbs"));
  const lines = dir.journal().split(/(?<=\n)/);
  lines.splice(3, 1, lines[3].slice(0, 50), "\0".repeat(68_000));
  lines.splice(7, 0, `${"x".repeat(200_000)}\n`);
  dir.write(`out/.thumbs/${name}`, lines.join(""));
  assert.equal((await dir.run("in")).fresh, 8);
});

test("--state-dir takes over the journal, and can serve two outputs", async () => {
  const dir = place({ "in/a.jpg": A });
  const stateDir = dir.path("state");
  await dir.run("in");
  assert.equal((await dir.run("in", { stateDir })).fresh, 1);
  assert.deepEqual(readdirSync(dir.path("out")), ["a_thumb.jpg"]);
  mkdirSync(dir.path("second"));
  for (const expected of ["done", "fresh"])
    assert.equal((await dir.run("in", { stateDir, output: "second", size: 50 }))[expected], 1);
  // The second output folder has a file of the same name, and is still another.
  assert.equal((await dir.run("in", { stateDir })).fresh, 1);
  assert.equal(readdirSync(stateDir).length, 2);
  const { ino } = statSync(dir.path("out/a_thumb.jpg"));
  dir.move("out", "moved");
  assert.equal((await dir.run("in", { stateDir, output: "moved" })).done, 1);
  assert.equal(statSync(dir.path("moved/a_thumb.jpg")).ino, ino);
});

test("{date} files by day, and a sidecar's change is followed", async () => {
  const dir = place({
    "in/x/a.jpg": await dated("2024:06:15 23:59:00"),
    "in/y/a.jpg": await dated("2024:06:16 00:01:00"),
    "in/b.jpg": B,
  });
  const run = () => dir.run("in", { name: "{date}/{name}.{ext}", prune: true });
  assert.deepEqual([(await run()).done, (await run()).fresh], [3, 3]);
  assert.deepEqual(dir.list("out"), ["2024-06-15/a.jpg", "2024-06-16/a.jpg", "undated/b.jpg"]);
  dir.write("in/a.jpg", await dated("2024:06:15 08:00:00"));
  for (const caption of ["One", "Two"]) {
    dir.write(
      "in/B.XMP",
      `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
      <rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:description><rdf:Alt>
      <rdf:li xml:lang="x-default">${caption}</rdf:li></rdf:Alt></dc:description></rdf:Description></rdf:RDF></x:xmpmeta>`,
    );
    const { outcomes, results } = await run();
    assert.deepEqual(outcomes, {
      "a.jpg": "NAME_COLLISION",
      "b.jpg": "done",
      ...all(["x/a.jpg", "y/a.jpg"], "fresh"),
    });
    assert.equal(results.find(({ source }) => source === "b.jpg").caption, caption);
  }
});

test("a gallery shows this run's sources alone, and the summary says what else is there", async () => {
  const dir = place(all(["in/first.jpg", "in/second.jpg", "in/private.jpg", "in/deleted.jpg"], A));
  dir.write("client/other.jpg", B);
  await dir.run("client");
  await dir.run("in", { gallery: true });
  dir.remove("in/deleted.jpg");
  const { notes } = await dir.run("in", {
    gallery: true,
    include: "first.jpg",
    exclude: "private.jpg",
  });
  const page = dir.read("out/index.html").toString();
  const shown = ["first", "second", "private", "deleted", "other"].filter((name) =>
    page.includes(`${name}_thumb`),
  );
  assert.deepEqual(shown, ["first"]);
  assert.match(notes[0], /holds 4 outputs of other runs/);
  assert.match((await dir.run("in", { prune: true })).notes[1], /index\.html is now out of date/);
});
