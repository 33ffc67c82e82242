// Everyday changes after which an input must still be recognised, and --input-id for the rest.
import assert from "node:assert/strict";
import { cpSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { markOf } from "../../dist/src/store/marks.js";
import { fixture, ROOT } from "../helpers/command.js";
import { assertCard, jpeg } from "../helpers/pictures.js";
import { dated, place, rewriteJournal } from "../helpers/place.js";
import { needs } from "../helpers/platform.js";
import { serve } from "../helpers/web-server.js";

const [A, B, C, D] = await Promise.all([90, 80, 70, 60].map((width) => jpeg(width, 40)));
const BY_SKU = { name: "{column:sku}.{ext}" };

test(
  "an input behind a link to each new release is the same input",
  needs("symlinks"),
  async () => {
    const dir = place({
      ...{ "r1/img/logo.jpg": A, "r1/img/hero.jpg": B, "r1/img/old.jpg": C },
      ...{ "r2/img/logo.jpg": A, "r2/img/hero.jpg": D },
      ...{ "r3/img/logo.jpg": A, "r3/img/hero.jpg": C },
    });
    const release = (name) => {
      rmSync(dir.path("current"), { force: true });
      symlinkSync(name, dir.path("current"));
    };
    release("r1");
    await dir.run("current/img");
    release("r2");
    const { outcomes, pruned } = await dir.run("current/img", { prune: true });
    assert.deepEqual(outcomes, { "logo.jpg": "fresh", "hero.jpg": "done" });
    assert.deepEqual(pruned, ["old_thumb.jpg"]);

    release("r3");
    const cwd = dir.path("current");
    const inside = await dir.start(["img", dir.path("out"), "--json"], { cwd, env: { PWD: cwd } })
      .ended;
    assert.deepEqual(inside.outcomes, outcomes);
    await assertCard(dir.path("out/hero_thumb.jpg"), "70x40");
  },
);

test("a table belongs to the folder that its paths start from, whatever it is called", async () => {
  const dir = place({
    "in/a.jpg": A,
    "in/b.jpg": B,
    "other/a.jpg": C,
    "t.csv": "url,sku\na.jpg,1",
  });
  await dir.run("in", { ...BY_SKU, fromList: "t.csv" });
  dir.write("renamed.csv", "url,sku\nb.jpg,1");
  assert.equal((await dir.run("in", { ...BY_SKU, fromList: "renamed.csv" })).done, 1);
  const { outcomes } = await dir.run("other", { ...BY_SKU, fromList: "t.csv" });
  assert.deepEqual(outcomes, { "a.jpg": "NAME_COLLISION" });
  await assertCard(dir.path("out/1.jpg"), "80x40");
});

test("a table of URLs can give a name another picture in a new checkout", async (t) => {
  const site = await serve(t, (url) => (url.endsWith("a.jpg") ? A : B));
  const dir = place({ "p/t.csv": `url,sku\n${site.url("/a.jpg")},1` });
  await dir.run("p", { ...BY_SKU, fromList: "p/t.csv", output: "p/out" });
  dir.checkOut("p", "q");
  dir.write("q/new.csv", `url,sku\n${site.url("/b.jpg")},1`);
  assert.equal((await dir.run("q", { ...BY_SKU, fromList: "q/new.csv", output: "q/out" })).done, 1);
  await assertCard(dir.path("q/out/1.jpg"), "80x40");
});

test("outputs that an earlier release gave to a table go to its folder", async () => {
  for (const fromList of ["t.csv", "renamed.csv"]) {
    const table = "url,sku\na.jpg,1\nb.jpg,2";
    const dir = place({ "in/a.jpg": A, "in/b.jpg": B, "t.csv": table, "renamed.csv": table });
    await dir.run("in", { ...BY_SKU, fromList: "t.csv" });
    await rewriteJournal(dir, (record) => {
      if (record.path) record.owner = markOf("from output ../t.csv");
    });
    dir.write("in/b.jpg", C);
    const { outcomes } = await dir.run("in", { ...BY_SKU, fromList });
    assert.deepEqual(outcomes, { "a.jpg": "fresh", "b.jpg": "done" }, fromList);
  }
});

test("a project of the first release of format 2 is recognised after a copy", async (t) => {
  const dir = place({ "in/a.jpg": fixture("jpeg/420.jpg"), "in/sub/b.jpg": A });
  if (statSync(dir.root).birthtimeMs === 0) return t.skip("this disk keeps no birth times");
  cpSync(join(ROOT, "fixtures/journal-v2/folder"), dir.path("out"), { recursive: true });
  // The clock of the machine that made the fixture must not matter.
  await rewriteJournal(dir, (record) => Object.assign(record, { at: 1 }));
  assert.equal((await dir.run("in", { size: 24 })).failed, 0);
  await assertCard(dir.path("out/sub/b_thumb.jpg"), "24x11", { tolerance: 30 });
});

test("runs with one --input-id are one input, wherever it lies and whatever it holds", async () => {
  const dir = place({
    "one/hero.jpg": await dated("2024:01:01 10:00:00"),
    "one/old.jpg": A,
    "two/hero.jpg": await dated("2024:02:02 10:00:00", 100),
  });
  await dir.run("one", { inputId: "site" });
  // A run without the id does not make the journal forget it.
  await dir.run("one");
  const { outcomes, pruned } = await dir.run("two", { inputId: "site", prune: true });
  assert.deepEqual([outcomes, pruned], [{ "hero.jpg": "done" }, ["old_thumb.jpg"]]);
  await assertCard(dir.path("out/hero_thumb.jpg"), "100x60");
  assert.doesNotMatch(dir.journal(), /site/);
});

test("a collision names --input-id, and its advice works", async () => {
  const dir = place({ "1/a.jpg": A, "2/a.jpg": B, "3/a.jpg": C });
  await dir.run("1");
  const [{ error }] = (await dir.run("2")).results;
  assert.match(error.message, /--force.*--input-id/);
  assert.equal((await dir.run("2", { inputId: "ci", force: true })).done, 1);
  assert.equal((await dir.run("3", { inputId: "ci" })).done, 1);
});

test("two ids are two inputs, even in one folder", async () => {
  const dir = place({ "in/logo.jpg": A, "in/a.jpg": B, "in/only.jpg": D });
  await dir.run("in", { inputId: "first" });
  dir.write("in/a.jpg", C);
  dir.remove("in/only.jpg");
  const { outcomes, pruned, notes } = await dir.run("in", { inputId: "second", prune: true });
  assert.deepEqual([outcomes, pruned], [{ "logo.jpg": "fresh", "a.jpg": "NAME_COLLISION" }, []]);
  assert.match(notes[0], /--prune kept only_thumb\.jpg, which another input made.*--input-id/);
});

test("one id covers several folders, in any order", async () => {
  const dir = place({ "p/x/1.jpg": A, "q/y/2.jpg": B, "q/y/3.jpg": C });
  await dir.run(["p/x", "q/y"], { inputId: "all" });
  for (const name of ["p", "q"]) dir.move(name, `${name}-old`);
  dir.write("p/x/1.jpg", D);
  dir.write("q/y/2.jpg", A);
  const { done, pruned } = await dir.run(["q/y", "p/x"], { inputId: "all", prune: true });
  assert.deepEqual([done, pruned], [2, ["y/3_thumb.jpg"]]);
});

test("--prune --force removes a swapped folder's outputs, even after a run without it", async () => {
  for (const [input, orphan] of [
    ["card", "1_thumb.jpg"],
    [["card", "scans"], "card/1_thumb.jpg"],
  ]) {
    const dir = place({ "card/1.jpg": A, "scans/s.jpg": D });
    await dir.run(input);
    dir.move("card", "first");
    dir.write("card/2.jpg", B);
    await assert.rejects(dir.run(input, { prune: true }), { code: "PRUNE_REFUSED" });
    await dir.run(input);
    const kept = await dir.run(input, { prune: true });
    assert.deepEqual(kept.pruned, []);
    assert.match(kept.notes[0], /kept .*1_thumb\.jpg.*add --force/);
    const { pruned, notes } = await dir.run(input, { prune: true, force: true });
    assert.deepEqual([pruned, notes], [[orphan], undefined]);
  }
});
