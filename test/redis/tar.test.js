import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { test } from "node:test";
import { folder, until } from "../helpers/command.js";
import { jpeg } from "../helpers/pictures.js";
import { startRedis } from "../helpers/redis.js";
import { toCsv, variant } from "../helpers/shards.js";
import { serve } from "../helpers/web-server.js";

test("shards made through a queue are those of a local run", async (t) => {
  const picture = await jpeg();
  const site = await serve(t, (url) => variant(picture, url.slice(0, 2)));
  const urls = Array.from({ length: 14 }, (_, n) => [site.url(`/${n}.jpg`), `number ${n}`]);
  const dir = folder({ "a.jpg": picture, "t.csv": toCsv([["a.jpg", "local"], ...urls]) });
  const flags = ["--from-list", "t.csv", "--tar", 4, "--dedupe", "--rate", 0];
  await dir.run(...flags, "local");

  const { url } = await startRedis(t);
  mkdirSync(dir.path("out"));
  const roots = ["--input-root", ".", "--output-root", "out"];
  const worker = dir.start(["worker", "--queue", url, ...roots, "-j", 1, "--verbose"]);
  t.after(() => worker.child.kill("SIGKILL"));
  await until(() => worker.stderr.includes("serving"));
  const { summary } = await dir.run(...flags, "out", "--queue", url, "--state-dir", "state");
  assert.deepEqual([summary.done, summary.skipped], [11, 4]);
  assert.match(worker.stderr, /a\.jpg/);
  assert.deepEqual(dir.tree("out"), dir.tree("local"));
});
