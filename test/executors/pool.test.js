import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { cpuQuota } from "../../dist/src/executors/machine.js";
import { all, folder, ROOT, until } from "../helpers/command.js";
import { jpeg, manyJpegs, png } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";

const A = await jpeg(600, 400);

test("serial and pooled runs make the same bytes", async () => {
  const dir = folder(await manyJpegs(12));
  cpSync(join(ROOT, "fixtures/imgs"), dir.path("in/mixed"), { recursive: true });
  await dir.thumbs("in", "serial", "--serial");
  await dir.thumbs("in", "pool", "-j", 3);
  assert.equal(dir.list("pool").length, 19);
  assert.deepEqual(dir.tree("pool"), dir.tree("serial"));
});

test("libuv's pool is sized for every core before it starts", needs("proc"), async () => {
  const dir = folder({
    "in/a.jpg": A,
    "cores.cjs": 'require("node:os").availableParallelism = () => 16;',
  });
  const threadsWith = async (node) => {
    const run = dir.start(["in", "out", "--watch", "--force", "--serial"], {
      node,
      env: { UV_THREADPOOL_SIZE: undefined },
    });
    await until(() => run.stderr.includes("Watching"));
    const threads = readdirSync(`/proc/${run.child.pid}/task`).length;
    run.child.kill();
    await run.ended;
    return threads;
  };
  assert.ok((await threadsWith(["-r", "./cores.cjs"])) >= 48);
  if (availableParallelism() <= 4) assert.ok((await threadsWith([])) < 48);
});

test("every file goes to the pool, on any number of cores, unless --serial", async () => {
  const dir = folder(
    all(
      Array.from({ length: 10 }, (_, index) => `in/${index}.png`),
      await png(),
    ),
  );
  const workersWith = async (cores, ...flags) => {
    dir.write(
      "spy.cjs",
      `require("node:os").availableParallelism = () => ${cores};
      const { isMainThread } = require("node:worker_threads");
      const fs = require("node:fs");
      const { openSync } = fs;
      fs.openSync = (path, ...rest) => {
        if (isMainThread && /\\d\\.png$/.test(path)) console.error("on the main thread");
        return openSync(path, ...rest);
      };
      process.on("worker", () => console.error("a worker"));`,
    );
    const { stderr, code } = await dir.start(["in", "out", "--force", ...flags], {
      node: ["-r", "./spy.cjs"],
    }).ended;
    assert.equal(code, 0);
    return [/a worker/g, /main thread/g].map((line) => stderr.match(line)?.length ?? 0);
  };
  assert.deepEqual(await workersWith(1), [1, 0]);
  assert.deepEqual(await workersWith(1, "-j", 32), [2, 0]);
  assert.deepEqual(await workersWith(8, "--include", "0.png"), [1, 0]);
  assert.deepEqual(await workersWith(8, "--serial"), [0, 10]);
  // A container's CPU limit would count too.
  const cores = Math.min(8, Math.ceil(cpuQuota("/sys/fs/cgroup", "/")));
  assert.deepEqual(await workersWith(8), [cores, 0]);
});
