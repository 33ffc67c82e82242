import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import thumbs from "batch-thumbs/vite";
import { build } from "vite";
import { folder, tree, until } from "../helpers/command.js";
import { example } from "../helpers/examples.js";
import { assertCard, jpeg } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";
import { devServer } from "../helpers/vite-server.js";

const A = await jpeg(600, 400);

test("the prebuild example makes a page whose every URL is a file", needs("symlinks"), () => {
  const { root, build } = example("prebuild");
  build();
  const urls = new Set(readFileSync(join(root, "public/index.html"), "utf8").match(/img\/[^" ]+/g));
  assert.ok(urls.size >= 12);
  for (const url of urls) assert.ok(statSync(join(root, "public", url)).size > 0);
});

test(
  "the Vite example builds hashed assets under its base, and a second build renders nothing",
  needs("symlinks"),
  () => {
    const { root, build } = example("vite-site");
    build("-- --base /site/");
    const built = tree(join(root, "dist"));
    const script = readFileSync(
      join(
        root,
        "dist",
        Object.keys(built).find((path) => path.endsWith(".js")),
      ),
      "utf8",
    );
    const urls = new Set(script.match(/\/site\/assets\/[\w.]+_thumb_\w+-[\w-]{8}\.\w+/g));
    assert.deepEqual(
      [...urls].map((url) => url.slice("/site/".length)).sort(),
      Object.keys(built).filter((path) => path.includes("_thumb_")),
    );
    assert.ok(urls.size >= 24);
    assert.ok(Object.keys(built).every((path) => /_thumb|\.(js|html)$/.test(path)));

    const cache = join(root, "node_modules/.vite/thumbs");
    const inodes = () =>
      readdirSync(cache, { recursive: true })
        .filter((path) => path.includes("_thumb"))
        .map((path) => statSync(join(cache, path)).ino);
    const before = inodes();
    build("-- --base /site/");
    assert.deepEqual([inodes(), tree(join(root, "dist"))], [before, built]);
  },
);

test("a bad image or a bad query fails the build, by name", async () => {
  for (const [name, message] of [
    ["bad.jpg?thumbs", /bad\.jpg: not an image/],
    ["a.jpg?sise=5&thumbs", /did you mean size/],
  ]) {
    const dir = folder({
      "bad.jpg": "x",
      "a.jpg": A,
      "index.html": `<script type="module">import a from "./${name}"; console.log(a)</script>`,
    });
    await assert.rejects(
      build({ root: dir.root, logLevel: "silent", plugins: [thumbs()] }),
      message,
    );
  }
});

test("a cache restored into another checkout, where the picture differs, is brought up to date", async () => {
  const html = '<img src="a.jpg?size=60&thumbs">';
  const [first, second] = [A, await jpeg(100, 100)].map((bytes) =>
    folder({ "index.html": html, "package.json": "{}", "a.jpg": bytes }),
  );
  const building = ({ root }) =>
    build({ root, logLevel: "silent", plugins: [thumbs()], build: { assetsInlineLimit: 0 } });
  await building(first);
  cpSync(first.path("node_modules"), second.path("node_modules"), { recursive: true });
  await building(second);
  await assertCard(second.path("dist", second.list("dist")[0]), "60x60");
});

test("checkouts that share a cache keep their own pictures, and a changed file in it is named", async () => {
  const html = '<img src="a.jpg?size=60&thumbs">';
  const dir = folder({
    "one/index.html": html,
    "one/a.jpg": A,
    "two/index.html": html,
    "two/a.jpg": await jpeg(100, 100),
  });
  const building = (name) =>
    build({
      root: dir.path(name),
      logLevel: "silent",
      plugins: [thumbs({ cacheDir: "../cache" })],
      build: { assetsInlineLimit: 0 },
    });
  for (const [name, size] of [
    ["one", "60x40"],
    ["two", "60x60"],
    ["one", "60x40"],
  ]) {
    await building(name);
    const [asset] = dir.list(`${name}/dist`);
    assert.match(asset, /^assets\/a_thumb-[\w-]{8}\.jpg$/);
    await assertCard(dir.path(name, "dist", asset), size);
  }
  const cached = dir.list("cache").filter((path) => path.endsWith(".jpg"));
  assert.equal(cached.length, 2);
  for (const path of cached) dir.write(`cache/${path}`, "changed");
  await assert.rejects(building("one"), /has been changed; delete .*cache/);
});

test("in dev, a changed or added image shows up", async (t) => {
  const dir = folder({ "img/a, b.jpg": A, "package.json": "{}" });
  const plugins = [thumbs({ input: "img", size: 60, format: "png" })];
  const { server, imported, bytes } = await devServer(t, {
    root: dir.root,
    base: "/site/",
    plugins,
  });
  const shown = ({ outputs }) => bytes(outputs[0].url);
  const [one, listing] = ["img/a, b.jpg?import&thumbs", "@id/__x00__virtual:thumbs"];

  await assertCard(await shown(await imported(one)), "60x40");
  assert.deepEqual(Object.keys(await imported(listing)), ["a, b.jpg"]);
  await until(() => server.watcher.getWatched()[dir.path("img")]?.length);
  dir.write("img/a, b.jpg", await jpeg(100, 100));
  dir.write("img/c.jpg", A);
  await until(
    async () => (await imported(one)).width === 100 && (await imported(listing))["c.jpg"],
  );
  await assertCard(await shown(await imported(one)), "60x60");
});
