// Installs from the registry, so it needs the network, and redis-server for the queue.
// The git installs use what is committed.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { folder, ROOT } from "../helpers/command.js";
import { jpeg, look } from "../helpers/pictures.js";
import { startRedis } from "../helpers/redis.js";

const MANIFEST = readFileSync(join(ROOT, "package.json"), "utf8");
const env = {
  // Under `npm run`, these would tie every install to this checkout.
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(package|config_local|config_prefix|lifecycle)/.test(name),
    ),
  ),
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  npm_config_update_notifier: "false",
  YARN_ENABLE_TELEMETRY: "false",
  YARN_ENABLE_IMMUTABLE_INSTALLS: "false",
};
/** Rejects, with `code`, `stdout` and `stderr`, unless the program exits with 0. */
const run = (cwd, program, ...args) => promisify(execFile)(program, args, { cwd, env });
const tool = (name) => join(ROOT, "node_modules/.bin", name);

const packed = folder();
await run(ROOT, "npm", "pack", "--pack-destination", packed.root);
const TARBALL = packed.path(packed.list(".")[0]);
const GIT = ["--allow-git=all", `git+${pathToFileURL(ROOT).href.slice(0, -1)}`];

function project() {
  const dir = folder({ "package.json": "{}" });
  cpSync(join(ROOT, "fixtures/imgs"), dir.path("imgs"), { recursive: true });
  return { ...dir, run: (...command) => run(dir.root, ...command) };
}

async function installed(...args) {
  const dir = project();
  const isGlobal = args.includes("-g");
  const prefix = isGlobal ? ["--prefix", dir.path("prefix")] : [];
  const { stderr } = await dir.run("npm", "install", ...prefix, ...args);
  const thumbs = dir.path(isGlobal ? "prefix/bin/thumbs" : "node_modules/.bin/thumbs");
  return { dir, thumbs, stderr };
}

/** The gallery, HEIC and BMP each find files of another package by themselves. */
async function assertWorks(dir, ...thumbs) {
  const { stdout } = await dir.run(...thumbs, "--version");
  assert.equal(stdout.trim(), JSON.parse(MANIFEST).version);
  dir.write("imgs/dot.bmp", BMP);
  await dir.run(...thumbs, "imgs", "out", "--gallery");
  const made = dir.list("out");
  assert.equal(made.filter((path) => path.includes("_thumb.")).length, 8);
  assert.ok(made.includes("trip/phone_thumb.jpg") && made.includes("index.html"));
}

/** One red pixel: the file header, the oldest bitmap header, and a padded row. */
const BMP = Buffer.from(
  "424d1e000000000000001a000000" + "0c0000000100010001001800" + "0000ff00",
  "hex",
);

const VITE_CONFIG = `import thumbs from "batch-thumbs/vite";
export default { plugins: [thumbs()], build: { assetsInlineLimit: 0 } };`;

async function packageManager(name, spec) {
  const tools = folder({ "package.json": "{}" });
  await run(tools.root, "npm", "install", spec);
  return tools.path("node_modules/.bin", name);
}

describe("the package", { concurrency: 3 }, () => {
  for (const [kind, spec] of Object.entries({ git: GIT, tarball: [TARBALL] })) {
    for (const flags of [["-g"], []]) {
      test(`runs after npm install ${[...flags, kind].join(" ")}`, async () => {
        const { dir, thumbs, stderr } = await installed(...flags, ...spec);
        await assertWorks(dir, thumbs);
        if (kind === "tarball") assert.doesNotMatch(stderr, /prepare|EBADENGINE/);
      });
    }
  }

  test("runs under pnpm", async () => {
    const [dir, pnpm] = [project(), await packageManager("pnpm", "pnpm@10")];
    await dir.run(pnpm, "add", TARBALL);
    await assertWorks(dir, pnpm, "exec", "thumbs");
  });

  test("runs under Yarn's Plug'n'Play", async () => {
    const [dir, yarn] = [project(), await packageManager("yarn", "@yarnpkg/cli-dist@4")];
    const { stdout: registry } = await dir.run("npm", "config", "get", "registry");
    dir.write(".yarnrc.yml", `npmRegistryServer: ${registry}`);
    await dir.run(yarn, "add", `batch-thumbs@file:${TARBALL}`);
    assert.ok(existsSync(dir.path(".pnp.cjs")) && !existsSync(dir.path("node_modules")));
    await assertWorks(dir, yarn, "thumbs");
    await dir.run(yarn, "thumbs", "imgs/trip/morning.jpg", "serial.jpg", "--serial");
  });

  test("exits with 2 and sharp's advice, once, without sharp's binary", async () => {
    const { dir, thumbs } = await installed("--omit=optional", TARBALL);
    const { code, stderr } = await dir.run(thumbs, "imgs", "out").catch((error) => error);
    assert.equal(code, 2, stderr);
    assert.equal(stderr.match(/npm install --include=optional sharp/g)?.length, 1, stderr);
    assert.doesNotMatch(stderr, /CRASHED|\\u000a/);
  });

  test("works from ESM, require and TypeScript, without its optional peers", async (t) => {
    const { dir, thumbs } = await installed(TARBALL);
    const use =
      'thumbs({ input: "imgs", output: "out", force: true }).then(({ summary }) => console.log(summary.done))';
    dir.write("a.mjs", `import { thumbs } from "batch-thumbs"; ${use}`);
    dir.write("a.cjs", `const { thumbs } = require("batch-thumbs"); ${use}`);
    for (const file of ["a.mjs", "a.cjs"])
      assert.equal((await dir.run(process.execPath, file)).stdout, "7\n");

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
    const flags = ["--noEmit", "--strict", "--module", "nodenext"];
    await dir
      .run(tool("tsc"), ...flags, "a.mts", "a.cts")
      .catch(({ stdout }) => assert.fail(stdout));

    await assert.rejects(dir.run(thumbs, "imgs", "out", "--queue", (await startRedis(t)).url), {
      code: 2,
      stderr: /npm install bullmq ioredis/,
    });
  });

  test("installs beside Vite 6 and BullMQ 5, and works with both", async (t) => {
    const { dir, thumbs } = await installed("vite@6", "bullmq@5", TARBALL);
    dir.write("a.jpg", await jpeg(600, 400));
    dir.write("vite.config.mjs", VITE_CONFIG);
    dir.write(
      "index.html",
      `<img src="a.jpg?size=60&thumbs"><style>p { background: url(./a.jpg?size=90&thumbs) }</style>
      <script type="module">import a from "./a.jpg?size=120&thumbs&url"; console.log(a)</script>`,
    );
    await dir.run(dir.path("node_modules/.bin/vite"), "build");
    const assets = dir.list("dist").filter((path) => path.endsWith(".jpg"));
    const built = await Promise.all(assets.map((path) => look(dir.read(`dist/${path}`))));
    assert.deepEqual(built.map(({ size }) => size).sort(), ["120x80", "60x40", "90x60"]);

    const queue = ["--queue", (await startRedis(t)).url];
    mkdirSync(dir.path("out"));
    const roots = ["--input-root", "imgs", "--output-root", "out"];
    const worker = spawn(thumbs, ["worker", ...roots, ...queue], {
      cwd: dir.root,
      stdio: "ignore",
    });
    t.after(() => worker.kill("SIGKILL"));
    await dir.run(thumbs, "imgs", "out", ...queue);
    assert.equal(dir.list("out").length, 7);
  });

  test("installs beside peers that are too old, and refuses only the features that need them", async (t) => {
    const { dir, thumbs } = await installed("vite@5", "bullmq@4", TARBALL);
    await assertWorks(dir, thumbs);
    await assert.rejects(dir.run(thumbs, "imgs", "queued", "--queue", (await startRedis(t)).url), {
      code: 2,
      stderr: /needs bullmq 5\.0 or later, but 4\.\S+ is installed/,
    });
    dir.write("vite.config.mjs", VITE_CONFIG);
    await assert.rejects(dir.run(dir.path("node_modules/.bin/vite"), "build"), {
      stderr: /needs vite 6\.0 or later, but 5\.\S+ is installed/,
    });
  });

  test("passes through esbuild, and says to leave it external if it was bundled", async () => {
    const { dir } = await installed("esbuild", TARBALL);
    dir.write(
      "server.js",
      `import { thumbnail, thumbs } from "batch-thumbs";
      Promise.allSettled([thumbnail("imgs/trip/morning.jpg"), thumbs({ input: "imgs", output: "out" })])
        .then((calls) => calls.forEach(({ reason }) => console.log(reason?.code ?? "done", reason?.message)));`,
    );
    const bundleAndRun = async (outfile, ...flags) => {
      const format = outfile.endsWith(".mjs") ? "esm" : "cjs";
      const usual = ["server.js", "--bundle", "--platform=node", `--format=${format}`];
      await dir.run(
        dir.path("node_modules/.bin/esbuild"),
        ...usual,
        `--outfile=${outfile}`,
        ...flags,
      );
      const { stdout, stderr } = await dir.run(process.execPath, outfile).catch((error) => error);
      return stdout + stderr;
    };
    assert.match(
      await bundleAndRun("a.mjs"),
      /^(BAD_INSTALL .*leave the package external.*\n){2}$/,
    );
    for (const outfile of ["a.cjs", folder().path("elsewhere.mjs")])
      assert.match(await bundleAndRun(outfile), /ThumbsError: .* external.*code: 'BAD_INSTALL'/s);
    assert.match(await bundleAndRun("b.cjs", "--external:batch-thumbs"), /^(done .*\n){2}$/);
  });

  test("holds only what it needs, and passes publint and arethetypeswrong", async () => {
    const tar = async (...args) => (await run(ROOT, "tar", "-zf", TARBALL, ...args)).stdout;
    const needed =
      /^package\/(dist\/|docs\/|src\/vite\/client\.d\.ts$|[A-Z]+(\.md)?$|package\.json$)/;
    const files = (await tar("-t")).trim().split("\n");
    assert.deepEqual(
      files.filter((path) => !needed.test(path)),
      [],
    );
    assert.equal(JSON.parse(await tar("-xO", "package/package.json")).scripts.prepare, undefined);
    assert.equal(readFileSync(join(ROOT, "package.json"), "utf8"), MANIFEST, "packing changed it");
    await run(ROOT, tool("publint"), "run", TARBALL, "--strict");
    await run(
      ROOT,
      tool("attw"),
      TARBALL,
      "--profile",
      "esm-only",
      "--exclude-entrypoints",
      "client",
    );
  });
});
