import assert from "node:assert/strict";
import { appendFileSync, existsSync, renameSync, rmSync } from "node:fs";
import { test } from "node:test";
import { all, folder, until } from "../helpers/command.js";
import { assertCard, jpeg } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";

const A = await jpeg(600, 400);
const manifestOf = (dir) => JSON.parse(dir.read("out/manifest.json"));

test("a watch with --force renders everything once, and then only what changes", async () => {
  const dir = folder({ "in/a.jpg": A, "in/old~/b.jpg": A });
  const run = dir.start(["in", "out", "--watch", "--force", "--json"]);
  await until(() => run.stderr.includes("Watching"));
  dir.write("in/old~/c.jpg", await jpeg(300, 300));
  await until(() => run.summary?.total === 3);
  run.child.kill();
  assert.deepEqual((await run.ended).files.map(({ source }) => source).sort(), [
    "a.jpg",
    "old~/b.jpg",
    "old~/c.jpg",
  ]);
  await assertCard(dir.path("out/old~/c_thumb.jpg"), "256x256");
});

test("a watch tries a broken file again only when it changes", async () => {
  const spy = `
    const fs = require("node:fs");
    const { openSync } = fs;
    fs.openSync = (path, ...rest) => {
      if (String(path).endsWith("bad.jpg")) fs.appendFileSync("tries", "x");
      return openSync(path, ...rest);
    };`;
  const dir = folder({ "in/bad.jpg": "not a picture", "spy.cjs": spy });
  const run = dir.start(["in", "out", "--watch", "--json"], {
    env: { NODE_OPTIONS: "-r ./spy.cjs" },
  });
  await until(() => run.stderr.includes("Watching"));
  for (const name of ["a.jpg", "b.jpg"]) {
    dir.write(`in/${name}`, A);
    await until(() => run.outcomes[name]);
  }
  assert.equal(`${dir.read("tries")}`, "x");
  dir.write("in/bad.jpg", A);
  await until(() => run.outcomes["bad.jpg"] === "done");
  run.child.kill();
  await run.ended;
});

test("a watch outlasts its folder being deleted and made again", async () => {
  const dir = folder({ "in/a.jpg": A });
  const run = dir.start(["in", "out", "--watch", "--json"]);
  await until(() => run.stderr.includes("Watching"));
  rmSync(dir.path("in"), { recursive: true });
  await until(() => run.stderr.includes(`${dir.path("in")} has gone`));
  for (const name of ["b.jpg", "c.jpg"]) {
    dir.write(`in/${name}`, A);
    await until(() => run.outcomes[name] === "done");
  }
  run.child.kill();
  await run.ended;
  assert.deepEqual(dir.list("out"), ["a_thumb.jpg", "b_thumb.jpg", "c_thumb.jpg"]);
});

test("--watch follows additions, changes, renames and removals, and waits for a copy", async (t) => {
  const dir = folder({ "in/a.jpg": A });
  const run = dir.start(["in", "out", "--watch", "--prune", "--manifest", "--json"]);
  const listed = (...names) =>
    until(
      () =>
        existsSync(dir.path("out/manifest.json")) &&
        `${Object.keys(manifestOf(dir).images)}` === `${names}`,
      names,
    );
  await listed("a.jpg");

  dir.write("in/copying.jpg", A.subarray(0, 2000));
  dir.write("in/new/b.jpg", A);
  await listed("a.jpg", "new/b.jpg");
  appendFileSync(dir.path("in/copying.jpg"), A.subarray(2000));
  await listed("a.jpg", "copying.jpg", "new/b.jpg");

  dir.write("in/a.jpg", await jpeg(100, 100));
  await until(() => manifestOf(dir).images["a.jpg"].width === 100);
  await assertCard(dir.path("out/a_thumb.jpg"), "100x100");
  renameSync(dir.path("in/new"), dir.path("in/old"));
  rmSync(dir.path("in/copying.jpg"));
  await listed("a.jpg", "old/b.jpg");
  assert.deepEqual(dir.list("out"), ["a_thumb.jpg", "manifest.json", "old/b_thumb.jpg"]);
  assert.deepEqual(run.outcomes, all(["a.jpg", "new/b.jpg", "copying.jpg", "old/b.jpg"], "done"));
  assert.deepEqual(
    run.files.filter(({ status }) => status !== "done"),
    [],
  );

  dir.write("in/broken.jpg", "never an image");
  await until(() => run.outcomes["broken.jpg"] === "NOT_AN_IMAGE");
  run.child.kill("SIGTERM");
  const { code } = await run.ended;
  await t.test("SIGTERM ends it with 143", needs("signals"), () => assert.equal(code, 143));
});
