// Installs from the registry, so it needs the network. The git installs use what is committed.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { folder, ROOT } from "../helpers/command.js";

// Under `npm run`, these would tie every install to this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|config_local|config_prefix|lifecycle)/.test(name),
  ),
);
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" });
const tool = (name) => join(ROOT, "node_modules/.bin", name);

const packed = folder();
run(ROOT, "npm", "pack", "--pack-destination", packed.root);
const TARBALL = packed.path(packed.list(".")[0]);

function installed(spec, isGlobal) {
  const dir = folder({ "package.json": "{}" });
  cpSync(join(ROOT, "fixtures/imgs"), dir.path("imgs"), { recursive: true });
  run(
    dir.root,
    "npm",
    "install",
    "--prefer-offline",
    ...(isGlobal ? ["-g", "--prefix", dir.path("prefix")] : []),
    spec,
  );
  return { dir, thumbs: dir.path(isGlobal ? "prefix/bin/thumbs" : "node_modules/.bin/thumbs") };
}

for (const [kind, spec] of Object.entries({
  tarball: TARBALL,
  git: `git+${pathToFileURL(ROOT).href.slice(0, -1)}`,
})) {
  for (const isGlobal of [false, true]) {
    test(`the ${kind} install${isGlobal ? " with -g" : ""} runs the main job, HEIC included`, () => {
      const { dir, thumbs } = installed(spec, isGlobal);
      run(dir.root, thumbs, "imgs", "out");
      assert.equal(dir.list("out").length, 7);
      assert.ok(dir.list("out").includes("trip/phone_thumb.jpg"));
    });
  }
}

test("the library works from ESM, require and TypeScript, without its optional peers", () => {
  const { dir, thumbs } = installed(TARBALL, false);
  const use =
    'thumbs({ input: "imgs", output: "out", force: true }).then(({ summary }) => console.log(summary.done))';
  dir.write("a.mjs", `import { thumbs } from "batch-thumbs"; ${use}`);
  dir.write("a.cjs", `const { thumbs } = require("batch-thumbs"); ${use}`);
  for (const file of ["a.mjs", "a.cjs"]) assert.equal(run(dir.root, process.execPath, file), "7\n");

  const typed = `/// <reference types="batch-thumbs/client" />
    import { type Manifest, pictureHtml, thumbs } from "batch-thumbs";
    import image from "./a.jpg?size=9&thumbs";
    export async function use(manifest: Manifest): Promise<number> {
      const { results } = await thumbs({ input: "a", output: "b", size: [256, "400x"], fit: "cover", presets: { a: { quality: 5 } } });
      // @ts-expect-error
      await thumbs({ output: "b", fit: "squash" });
      // @ts-expect-error
      await thumbs({ output: "b", qualty: 5 });
      pictureHtml(manifest.images.a ?? image, { alt: "" });
      return results[0].status === "done" ? results[0].outputs[0].width : 0;
    }`;
  for (const file of ["a.mts", "a.cts"]) dir.write(file, typed);
  const types = ["--typeRoots", join(ROOT, "node_modules/@types"), "--types", "node"];
  run(
    dir.root,
    tool("tsc"),
    "--noEmit",
    "--strict",
    "--module",
    "nodenext",
    ...types,
    "a.mts",
    "a.cts",
  );

  const { status, stderr } = spawnSync(thumbs, ["imgs", "out", "--queue", "redis://127.0.0.1"], {
    cwd: dir.root,
    encoding: "utf8",
  });
  assert.equal(status, 2);
  assert.match(stderr, /npm install bullmq ioredis/);
});

test("the package holds only what it needs, and passes publint and arethetypeswrong", () => {
  const files = run(ROOT, "tar", "-tzf", TARBALL).trim().split("\n");
  assert.deepEqual(
    files.filter(
      (path) =>
        !/^package\/(dist\/|src\/vite\/client\.d\.ts$|[A-Z]+(\.md)?$|package\.json$)/.test(path),
    ),
    [],
  );
  run(ROOT, tool("publint"), "run", TARBALL, "--strict");
  run(ROOT, tool("attw"), TARBALL, "--profile", "esm-only", "--exclude-entrypoints", "client");
});
