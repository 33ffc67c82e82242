// The commands that people type, beyond one folder into another.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import sharp from "sharp";
import { all, BIN, folder } from "../helpers/command.js";
import { assertCard, jpeg, png } from "../helpers/pictures.js";

const [A, B] = [await jpeg(600, 400), await jpeg(500, 400)];

test("several inputs: files at the top, and each folder under its own name", async () => {
  const dir = folder({
    "a.jpg": A,
    "notes.txt": "x",
    "clip.mov": "x",
    "trip/b.jpg": B,
    "far/away/c.jpg": B,
    "far/away/d.jpg": A,
    "far/a.jpg": B,
  });
  const inputs = ["a.jpg", "clip.mov", "notes.txt", "trip/", "far/away", "./a.jpg"];
  const { summary } = await dir.run(...inputs, "out");
  assert.deepEqual(dir.list("out"), [
    "a_thumb.jpg",
    "away/c_thumb.jpg",
    "away/d_thumb.jpg",
    "trip/b_thumb.jpg",
  ]);
  assert.deepEqual([summary.done, summary.passedOver], [4, { clips: 1, others: 1 }]);

  for (const path of ["far/away/c.jpg", "trip"]) rmSync(dir.path(path), { recursive: true });
  const again = await dir.run("a.jpg", "far/a.jpg", "far/away", "out", "out", "--prune");
  assert.deepEqual(again.outcomes, {
    ...all(["a.jpg", "away/d.jpg"], "fresh"),
    [dir.path("far/a.jpg")]: "NAME_COLLISION",
  });
  assert.deepEqual(again.summary.pruned, ["away/c_thumb.jpg"]);
});

test("one file to one file, with no journal, replaced only by --force", async () => {
  const dir = folder({ "a.jpg": A, "folder.png/x": "" });
  for (const _ of [1, 2]) assert.equal((await dir.run("a.jpg", "new/small.WEBP")).code, 0);
  assert.equal((await sharp(dir.path("new/small.WEBP")).metadata()).format, "webp");
  assert.deepEqual(readdirSync(dir.path("new")), ["small.WEBP"]);
  await dir.run("a.jpg", "small.jpg");
  assert.deepEqual((await dir.run("a.jpg", "small.jpg", "-s", 90)).outcomes, {
    "a.jpg": "OUTPUT_EXISTS",
  });
  await dir.run("a.jpg", "small.jpg", "-s", 90, "--force");
  await assertCard(dir.path("small.jpg"), "90x60");
  await dir.run("a.jpg", "folder.png");
  assert.ok(existsSync(dir.path("folder.png/a_thumb.jpg")));
});

test("--force replaces no original, in any form, and is not recommended for one", async () => {
  const [big, bigPng] = [await jpeg(1800, 1200), await png(1800, 1200)];
  const files = {
    "a.jpg": A,
    "b.jpg": big,
    "c.png": bigPng,
    "small/b.jpg": A,
    "photos/b.jpg": big,
  };
  const dir = folder(files);
  const before = dir.tree(".");
  const lines = [
    "a.jpg b.jpg",
    "a.jpg b.jpg --force",
    "a.jpg c.png --force",
    "a.jpg a.jpg --force",
    "small photos --name {name}.{ext} --force",
    "a.jpg b.jpg c.png --force",
    "photos photos --name {dir}/{name}.{ext} --force",
  ];
  const runs = await Promise.all(lines.map((line) => dir.thumbs(...line.split(" "))));
  assert.deepEqual(
    runs.map(({ code }) => code),
    [1, 1, 1, 1, 1, 2, 2],
  );
  for (const { stderr } of runs) assert.doesNotMatch(stderr, /--force|add \{dir\}/);
  assert.match(runs[6].stderr, /sources are never replaced/);
  const stdio = [openSync(dir.path("a.jpg")), "pipe", "pipe"];
  const piped = spawnSync(process.execPath, [BIN, "-", "a.jpg", "--force"], {
    cwd: dir.root,
    stdio,
  });
  assert.match(`${piped.stderr}`, /a\.jpg is a source/);
  const after = Object.entries(dir.tree(".")).filter(([path]) => !path.includes(".thumbs"));
  assert.deepEqual(Object.fromEntries(after), before);
});

test("standard input and output", async () => {
  const dir = folder({ "a.jpg": A });
  const piped = (args, input) =>
    spawnSync(process.execPath, [BIN, ...args], { cwd: dir.root, input });
  const { stdout } = piped(["-", "-", "-s", "60"], await png(600, 400));
  assert.equal((await sharp(stdout).metadata()).format, "png");
  await assertCard(stdout, "60x40");
  await assertCard(piped(["a.jpg", "-", "-f", "webp"]).stdout, "256x171");
  const bad = piped(["-", "-"], "text");
  assert.deepEqual([bad.status, bad.stdout.length, readdirSync(dir.root)], [1, 0, ["a.jpg"]]);
  assert.match(`${bad.stderr}`, /not an image/);
});

test("a bare URL, into a folder or a file", async (t) => {
  const server = createServer((_, response) => response.end(A)).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}/a.jpg`;
  const dir = folder();
  const [{ files }] = await Promise.all([dir.run(url, "out"), dir.run(url, "one.png")]);
  await assertCard(dir.path("out", files[0].outputs[0].path), "256x171");
  await assertCard(dir.path("one.png"), "256x171");
});

test("a config file that was only found runs no script and turns on nothing risky", async () => {
  const script =
    'import { writeFileSync } from "node:fs"; writeFileSync("ran", ""); export default { size: 30 };';
  const found = {
    "thumbs.config.mjs": [script],
    "thumbs.config.json": [
      '{"force": "yes"}',
      '{"prune": true}',
      '{"presets": {"a": {"metadata": "ALL"}}}',
    ],
  };
  for (const [name, texts] of Object.entries(found)) {
    for (const text of texts) {
      const dir = folder({ "a.jpg": A, [name]: text });
      const { code, stderr } = await dir.thumbs(".", "out");
      assert.deepEqual([code, readdirSync(dir.root).length], [2, 2]);
      assert.match(stderr, /--config thumbs\.config\.\w+ to use it, or --no-config/);
    }
  }
  const dir = folder({ "in/a.jpg": A, "thumbs.config.mjs": script });
  assert.doesNotMatch((await dir.thumbs("in", "out", "--no-config")).stderr, /config/);
  assert.match(
    (await dir.thumbs("in", "out", "--config", "thumbs.config.mjs")).stderr,
    /^Using thumbs\.config\.mjs/,
  );
  await assertCard(dir.path("out/a_thumb.jpg"), "30x20", { tolerance: 20 });
});

test("a config file in UTF-16 is refused by that name, and html takes none that it only found", async () => {
  const config = Buffer.from('\ufeff{"size": 30}', "utf16le");
  const dir = folder({ "site/index.html": "<p>", "thumbs.config.json": config });
  assert.match((await dir.thumbs("site", "out")).stderr, /thumbs\.config\.json: it is UTF-16/);
  assert.equal((await dir.thumbs("html", "site")).code, 0);
});
