import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { folder, until } from "../helpers/command.js";
import { assertCard, jpeg } from "../helpers/pictures.js";

const A = await jpeg(600, 400);

test("a watch with --force renders everything once, and then only what changes", async () => {
  const dir = folder({ "in/a.jpg": A, "in/old~/b.jpg": A });
  const run = dir.start(["in", "out", "--watch", "--force", "--json"]);
  await until(() => run.stderr.includes("Watching"));
  dir.write("in/old~/c.jpg", await jpeg(300, 300));
  await until(() => run.summary.total === 3);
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
