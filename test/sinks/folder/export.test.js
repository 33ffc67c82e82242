import assert from "node:assert/strict";
import { statSync, utimesSync } from "node:fs";
import { test } from "node:test";
import { thumbs } from "batch-thumbs";
import { folder } from "../../helpers/command.js";
import { assertCard, jpeg } from "../../helpers/pictures.js";
import { serve } from "../../helpers/web-server.js";

const [A, B] = [await jpeg(600, 400), await jpeg(300, 300)];

test("{column:sku} stays text, and a bad cell fails its row alone", async (t) => {
  const site = await serve(t, { "/a.jpg": A, "/b.jpg": B });
  const skus = ["A-1", "A-2", "../../up", ".hidden", "con", "", "A-1"];
  const dir = folder({
    "a.jpg": A,
    "t.csv": `url,SKU\n${skus.map((sku) => `a.jpg,${sku}`).join("\n")}`,
  });
  const run = async () => {
    const places = { input: dir.root, fromList: dir.path("t.csv"), output: dir.path("shop/out") };
    const { results } = await thumbs({ ...places, name: "{column:sku}.{ext}" });
    return results
      .map(({ columns, status, error }) => `${columns.SKU} ${error?.code ?? status}`)
      .sort();
  };
  const expected = (status) =>
    [
      ...skus.slice(0, 5).map((sku) => `${sku} ${status}`),
      " BAD_NAME",
      "A-1 NAME_COLLISION",
    ].sort();
  assert.deepEqual([await run(), await run()], [expected("done"), expected("fresh")]);
  const names = ["A-1", "A-2", "_._.._up", "_con", "_hidden"];
  assert.deepEqual(
    dir.list("shop").filter((name) => name.endsWith(".jpg")),
    names.map((name) => `out/${name}.jpg`),
  );

  for (const [path, size] of [
    ["/b.jpg", "256x256"],
    ["/a.jpg", "256x171"],
  ]) {
    dir.write("t.csv", `url,SKU\n${site.url(path)},A-1`);
    assert.deepEqual(await run(), ["A-1 done"]);
    await assertCard(dir.path("shop/out/A-1.jpg"), size);
  }
});

test("--keep-times follows the source's time, and freshness holds", async () => {
  const dir = folder({ "in/a.jpg": A });
  const run = async (options) => {
    const { results } = await thumbs({
      input: dir.path("in"),
      output: dir.path("out"),
      keepTimes: true,
      ...options,
    });
    return [results[0].status, statSync(dir.path("out/a_thumb.jpg")).mtimeMs / 1000];
  };
  const touch = (seconds) => utimesSync(dir.path("in/a.jpg"), seconds, seconds);
  touch(1e9);
  await run({ keepTimes: false });
  assert.deepEqual(await run(), ["fresh", 1e9]);
  touch(1.1e9);
  assert.deepEqual(await run(), ["fresh", 1.1e9]);
  dir.write("in/a.jpg", B);
  touch(1.1e9);
  assert.deepEqual(
    [await run(), await run()],
    [
      ["done", 1.1e9],
      ["fresh", 1.1e9],
    ],
  );
  await assertCard(dir.path("out/a_thumb.jpg"), "256x256");

  const { stderr } = await dir.thumbs("in/a.jpg", "one.jpg", "--keep-times");
  assert.equal(statSync(dir.path("one.jpg")).mtimeMs, 1.1e12);
  assert.match(stderr, /300×300 to 256×256/);
});

test("a cell's name replaces no source further down the table", async () => {
  const filler = Array.from({ length: 30 }, (_, n) => `in/a.jpg,${n}`);
  const table = ["url,sku", "in/a.jpg,b", ...filler, "in/b.jpg,c"].join("\n");
  const dir = folder({
    "in/a.jpg": A,
    "in/b.jpg": B,
    "t.csv": table,
  });
  const run = (list, options) =>
    thumbs({
      input: dir.root,
      fromList: dir.path(list),
      output: dir.path("in"),
      name: "{column:sku}.{ext}",
      ...options,
    });
  const { summary, results } = await run("t.csv", { force: true, manifest: true });
  assert.deepEqual(
    [summary.done, results.find(({ error }) => error).error.code],
    [31, "UNSAFE_OUTPUT"],
  );
  assert.deepEqual(dir.read("in/b.jpg"), B);
  assert.equal(JSON.parse(dir.read("in/manifest.json")).images["in/a.jpg"].outputs.length, 30);
  await assert.rejects(run("t.csv", { name: "{column:skuu}.{ext}" }), /"skuu"; it has sku/);
});
