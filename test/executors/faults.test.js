import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { folder, until } from "../helpers/command.js";
import { manyJpegs, SLOW_SVG } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";
import { childrenOf } from "../helpers/processes.js";

const FILES = await manyJpegs(60);
/** Runs `code` as a child process starts. */
const inChildren = (dir, code) => {
  dir.write(
    "child.cjs",
    `if (process.send && require("node:worker_threads").isMainThread) { ${code} }`,
  );
  return { env: { NODE_OPTIONS: "-r ./child.cjs" } };
};
const TINY_SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>';

test("--timeout fails one image, and the rest are done", async () => {
  const dir = folder({ ...FILES, "in/0.svg": SLOW_SVG, "in/1.svg": SLOW_SVG });
  for (const mode of ["--jobs=2", "--serial"]) {
    const { code, summary, outcomes } = await dir.run(
      "in",
      "out",
      "--timeout",
      1.5,
      "--force",
      mode,
    );
    assert.deepEqual(
      [code, summary.done, outcomes["0.svg"], outcomes["1.svg"]],
      [1, 60, "TIMEOUT", "TIMEOUT"],
    );
  }
});

test("a process that dies costs only its own file", needs("signals", "ps"), async () => {
  const dir = folder({ ...FILES, "in/0.svg": SLOW_SVG });
  const run = dir.start(["in", "out", "--json"]);
  await until(() => childrenOf(run.child.pid).length > 0);
  process.kill(childrenOf(run.child.pid)[0], "SIGSEGV");
  const { summary, outcomes } = await run.ended;
  assert.deepEqual([summary.done, outcomes["0.svg"]], [60, "CRASHED"]);
});

test("a worker thread that dies costs nothing", async () => {
  const dying = `
    const fs = require("node:fs");
    const { openSync } = fs;
    fs.openSync = (path, ...rest) => {
      if (!require("node:worker_threads").isMainThread && String(path).endsWith("7.jpg")) {
        fs.appendFileSync("deaths", "x");
        process.exit(1);
      }
      return openSync(path, ...rest);
    };`;
  const dir = folder({ ...FILES, "dying.cjs": dying });
  const { summary } = await dir.start(["in", "out", "--json", "-j", 2], {
    env: { NODE_OPTIONS: "-r ./dying.cjs" },
  }).ended;
  assert.ok(dir.read("deaths").length > 0);
  assert.equal(summary.done, 60);
});

test(
  "after a native crash on a thread, only the culprit fails, in every later run",
  needs("signals"),
  async () => {
    const crashing = `
    const fs = require("node:fs");
    const { openSync } = fs;
    fs.openSync = (path, ...rest) => {
      if (String(path).endsWith("/7.jpg")) process.kill(process.pid, "SIGSEGV");
      return openSync(path, ...rest);
    };`;
    const dir = folder({ ...(await manyJpegs(20)), "crashing.cjs": crashing });
    const run = () =>
      dir.start(["in", "out", "--json"], { env: { NODE_OPTIONS: "-r ./crashing.cjs" } }).ended;
    assert.equal((await run()).signal, "SIGSEGV");
    for (const _ of [1, 2]) {
      const { summary, outcomes } = await run();
      assert.deepEqual([summary.done + summary.fresh, outcomes["d1/7.jpg"]], [19, "CRASHED"]);
    }
    assert.equal((await dir.run("in", "out")).outcomes["d1/7.jpg"], "done");
  },
);

test("time spent suspended does not count towards --timeout", needs("signals"), async () => {
  const dir = folder({ "in/a.svg": TINY_SVG });
  const suspending = `
    const { on } = process;
    process.on = (name, listener) => on.call(process, name, name !== "message" ? listener : (task) => {
      process.kill(process.ppid, "SIGSTOP");
      setTimeout(() => (process.kill(process.ppid, "SIGCONT"), listener(task)), 4500);
    });`;
  const { outcomes } = await dir.start(
    ["in", "out", "--json", "--timeout", 4],
    inChildren(dir, suspending),
  ).ended;
  assert.deepEqual(outcomes, { "a.svg": "done" });
});

test("a child that stalls while it starts has a deadline", async () => {
  const dir = folder({ "in/a.svg": TINY_SVG });
  const stalling = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)";
  const { outcomes } = await dir.start(
    ["in", "out", "--json", "--timeout", 1],
    inChildren(dir, stalling),
  ).ended;
  assert.deepEqual(outcomes, { "a.svg": "TIMEOUT" });
});

test("a busy child ends with its killed parent", needs("ps"), async () => {
  const dir = folder({ "in/a.svg": TINY_SVG });
  const busy = `
    const fs = require("node:fs");
    const { openSync } = fs;
    fs.openSync = (path, ...rest) => {
      if (!String(path).endsWith(".svg")) return openSync(path, ...rest);
      fs.mkdirSync("busy");
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    };`;
  const run = dir.start(["in", "out"], inChildren(dir, busy));
  await until(() => existsSync(dir.path("busy")));
  const [child] = childrenOf(run.child.pid);
  run.child.kill("SIGKILL");
  await until(() => /^Z|^$/.test(`${spawnSync("ps", ["-o", "stat=", "-p", `${child}`]).stdout}`));
});

test("workers that cannot start do not hang the run", async () => {
  const dir = folder({
    ...FILES,
    "dying.cjs": 'if (!require("node:worker_threads").isMainThread) throw new Error("no");',
  });
  const { summary } = await dir.start(["in", "out", "--json", "-j", 2], {
    env: { NODE_OPTIONS: "-r ./dying.cjs" },
  }).ended;
  assert.equal(summary.done, 60);
});
