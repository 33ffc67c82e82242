import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { fixture, folder, ROOT, until } from "../helpers/command.js";
import { assertCard, jpeg, manyJpegs } from "../helpers/pictures.js";

const PHOTO = await jpeg(600, 400);
const PRELOAD = { env: { NODE_OPTIONS: "-r ./preload.cjs" } };
const WITHOUT_BINARY = `
  const Module = require("node:module");
  const { _load } = Module;
  Module._load = (name, ...rest) => _load(name.replace("@img/sharp-", "@img/absent-"), ...rest);`;

test("without sharp's binary, thumbnail() rejects with sharp's advice", () => {
  const program = `
    import { thumbnail } from "${pathToFileURL(ROOT)}dist/bundle/index.js";
    await thumbnail("a.jpg").catch(({ name, code, message }) => console.log(name, code, message));`;
  const dir = folder({ "a.jpg": PHOTO, "preload.cjs": WITHOUT_BINARY });
  const options = { cwd: dir.root, env: { ...process.env, ...PRELOAD.env }, encoding: "utf8" };
  const said = execFileSync(process.execPath, ["--input-type=module", "-e", program], options);
  assert.match(said, /^ThumbsError BAD_INSTALL .*npm install --include=optional sharp/s);
});

test("without sharp's binary, a run exits 2 with one message, unless all is fresh", async () => {
  const dir = folder({ ...(await manyJpegs(6)), "preload.cjs": WITHOUT_BINARY });
  const { code, stderr } = await dir.start(["in", "out"], PRELOAD).ended;
  assert.deepEqual([code, stderr.match(/npm install --include=optional sharp/g).length], [2, 1]);
  await dir.run("in", "out");
  assert.equal((await dir.start(["in", "out", "--json"], PRELOAD).ended).summary.fresh, 6);
});

test("a child's last words reach its error", async () => {
  const dir = folder({
    "in/a.svg": fixture("imgs/hills.svg"),
    "preload.cjs": 'if (process.send) throw Object.assign(new Error("no room"), { code: "X" });',
  });
  const [{ error }] = (await dir.start(["in", "out", "--json"], PRELOAD).ended).files;
  assert.equal(error.code, "CRASHED");
  assert.match(error.message, /died \(exit code 1: Error: no room\)$/);
});

/** The first process believes that it is on Windows with 8 cores. The second notes its start. */
const ON_WINDOWS = `
  if (!process.env.UV_THREADPOOL_SIZE) {
    require("node:child_process");
    require("node:os").availableParallelism = () => 8;
    Object.defineProperty(process, "platform", { value: "win32" });
  } else if (require("node:worker_threads").isMainThread && !process.send) {
    require("node:fs").appendFileSync("starts", process.pid + " " + process.env.UV_THREADPOOL_SIZE);
  }`;
const restarting = (dir, args) => {
  dir.write("windows.cjs", ON_WINDOWS);
  return dir.start(args, { node: ["-r", "./windows.cjs"], env: { UV_THREADPOOL_SIZE: undefined } });
};

test("the restart for Windows passes on arguments, standard input and the exit code", async () => {
  const dir = folder();
  const run = restarting(dir, ["-", "a b.jpg", "-s", 300]);
  run.child.stdin.end(PHOTO);
  assert.equal((await run.ended).code, 0);
  await assertCard(dir.read("a b.jpg"), "300x200");
  assert.match(`${dir.read("starts")}`, /^\d+ 42$/);
  const wrong = await restarting(dir, ["--no-such-flag"]).ended;
  assert.deepEqual([wrong.code, wrong.stderr.match(/^thumbs: /gm).length], [2, 1]);
});

test("the restart for Windows waits through Ctrl-C, and reports a kill", {
  skip: process.platform === "win32" && "it sends signals",
}, async () => {
  const files = await manyJpegs(30);
  for (const [signal, expected] of Object.entries({ SIGINT: 130, SIGKILL: 137 })) {
    const dir = folder(files);
    const run = restarting(dir, ["in", "out", "--json", "--rate", 2]);
    await until(() => run.files.length > 0);
    // A console sends Ctrl-C to both.
    run.child.kill("SIGINT");
    process.kill(Number.parseInt(dir.read("starts"), 10), signal);
    assert.equal((await run.ended).code, expected);
  }
});
