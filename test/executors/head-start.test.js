import assert from "node:assert/strict";
import { test } from "node:test";
import { folder } from "../helpers/command.js";
import { manyJpegs } from "../helpers/pictures.js";

/** Says of each worker whether it was started before the command had loaded. */
const SPY = `
  require("node:os").availableParallelism = () => 2;
  const threads = require("node:worker_threads");
  const { Worker } = threads;
  threads.Worker = class extends Worker {
    constructor(...values) {
      super(...values);
      console.error(process.listenerCount("SIGTERM") ? "late worker" : "early worker");
    }
  };`;

test("a first run starts a worker ahead and uses it; help and an idle rerun start none", async () => {
  const dir = folder({ ...(await manyJpegs(3)), "spy.cjs": SPY });
  const workersOf = async (...args) => {
    const { stderr, code } = await dir.start(args, { node: ["-r", "./spy.cjs"] }).ended;
    return [code, ...(stderr.match(/\w+(?= worker)/g) ?? [])];
  };
  assert.deepEqual(await workersOf("in", "out"), [0, "early"]);
  assert.deepEqual(await workersOf("in", "out"), [0]);
  assert.deepEqual(await workersOf("--help"), [0]);
  assert.deepEqual(await workersOf("in", "other", "-j", 1), [0, "late"]);
  assert.deepEqual(await workersOf("in", "another", "--no-such-flag"), [2, "early"]);
});

test("where no thread can be started ahead, a serial run goes on", async () => {
  const dir = folder({
    ...(await manyJpegs(2)),
    "thumbs.config.json": '{ "serial": true }',
    "none.cjs":
      'require("node:worker_threads").Worker = function () { throw new Error("EAGAIN"); };',
  });
  const { summary } = await dir.start(["in", "out", "--json"], { node: ["-r", "./none.cjs"] })
    .ended;
  assert.equal(summary.done, 2);
});

test("a dozen workers started ahead bring no warning", async () => {
  const cores = 'require("node:os").availableParallelism = () => 24;';
  const dir = folder({ ...(await manyJpegs(12)), "cores.cjs": cores });
  const { code, stderr } = await dir.start(["in", "out", "--quiet"], {
    node: ["-r", "./cores.cjs"],
  }).ended;
  assert.deepEqual([code, stderr], [0, ""]);
});
