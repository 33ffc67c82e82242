import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { test } from "node:test";
import { folder, until } from "../helpers/command.js";
import { assertColour, look, png } from "../helpers/pictures.js";
import { startRedis } from "../helpers/redis.js";

test("a worker draws a logo that lies outside its roots, and takes up a changed one", async (t) => {
  const { url } = await startRedis(t);
  const dir = folder({ "in/a.png": await png(300, 200) });
  mkdirSync(dir.path("out"));
  const worker = dir.start([
    "worker",
    "--queue",
    url,
    "--input-root",
    "in",
    "--output-root",
    "out",
  ]);
  t.after(() => worker.child.kill("SIGKILL"));
  await until(() => worker.stderr.includes("serving"));

  const options = ["--watermark", "logo.png", "--watermark-opacity", 1, "--aspect", "2:1"];
  for (const colour of [
    [255, 0, 255],
    [0, 255, 255],
  ]) {
    dir.write("logo.png", await png(40, 20, { colours: Array(4).fill(colour) }));
    const { outcomes } = await dir.run("in", "out", "--queue", url, ...options);
    assert.deepEqual(outcomes, { "a.png": "done" });
    const thumb = await look(dir.path("out/a_thumb.png"));
    assert.equal(thumb.size, "256x128");
    assertColour(thumb.at(0.9, 0.88), colour, 0);
  }

  await dir.run("in", "out", "--queue", url, "--watermark-text", "© Jane");
  await dir.run("in", "local", "--watermark-text", "© Jane");
  await dir.run("in", "bare");
  const [queued, local, bare] = ["out", "local", "bare"].map((out) =>
    dir.read(`${out}/a_thumb.png`),
  );
  assert.ok(queued.equals(local) && !queued.equals(bare));
});
