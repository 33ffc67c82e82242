// The commands that people type, beyond one folder into another.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, rmSync } from "node:fs";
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
    "far/a.jpg": "NAME_COLLISION",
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
