import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { test } from "node:test";
import { folder, until, WITHOUT_PRIVILEGE } from "../helpers/command.js";
import { manyJpegs } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";

const FILES = await manyJpegs(60);

test("a full or read-only disk stops the run with one message", needs("tmpfs"), async () => {
  const dir = folder(FILES);
  mkdirSync(dir.path("out"));
  const on = (options) =>
    dir.start(["in", "out", "--json"], {
      via: ["unshare", "-rm", "sh", "-c", `mount -t tmpfs -o ${options} x out && exec "$@"`, "-"],
    }).ended;
  const { code, summary, stderr } = await on("size=64k");
  assert.deepEqual(
    [code, summary.failed, summary.total, stderr.match(/no space left/g).length],
    [1, 1, 60, 1],
  );
  assert.ok(summary.cancelled > 30);
  const readOnly = await on("ro");
  assert.equal(readOnly.code, 2);
  assert.match(readOnly.stderr, /^thumbs: .*read-only file system\n$/);
});

test("an output folder that turns read-only stops the run", needs("permissions"), async () => {
  const dir = folder(FILES);
  const run = dir.start(["in", "out", "--json", "--rate", 20], { via: WITHOUT_PRIVILEGE });
  await until(() => run.files.length >= 2);
  execFileSync("chmod", ["-R", "a-w", dir.path("out")]);
  const { code, summary } = await run.ended;
  execFileSync("chmod", ["-R", "u+w", dir.path("out")]);
  assert.equal(code, 1);
  assert.ok(summary.failed <= 2 && summary.cancelled > 0, JSON.stringify(summary));
});
