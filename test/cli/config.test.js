import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { all, folder } from "../helpers/command.js";
import { assertCard, jpeg } from "../helpers/pictures.js";

const A = await jpeg(600, 400);

test("a config file runs a bare `thumbs`, with paths from its own folder, and flags win", async () => {
  const json = `\ufeff${JSON.stringify({ input: "in", output: "out", size: 90, format: "png" }, null, 2).replaceAll("\n", "\r\n")}`;
  const dir = folder({ "site/in/a.jpg": A, "site/thumbs.config.json": json });
  await dir.start([], { cwd: dir.path("site") }).ended;
  await assertCard(dir.path("site/out/a_thumb.png"), "90x60");
  await dir.thumbs("--config", "site/thumbs.config.json", "-s", 30);
  await assertCard(dir.path("site/out/a_thumb.png"), "30x20");
});

test("a config file's mistakes are named", async () => {
  const cases = [
    ['{"qualty": 5}', /thumbs\.config\.json: unknown option qualty; did you mean quality/],
    ['{"presets": {"a": {"fit": "fill"}}}', /presets\.a\.fit: expected inside/],
    ['{"size": 5,}', /thumbs\.config\.json: .*JSON/],
    ["[]", /expected an object/],
  ];
  for (const [text, message] of cases) {
    const { code, stderr } = await folder({ "thumbs.config.json": text }).thumbs();
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
});

test("presets make different things from different globs", async () => {
  const presets = {
    avatars: { include: ["people", "both.jpg"], size: 48, fit: "cover" },
    banners: { include: ["wide/*", "both.jpg"], size: "120x", format: "webp" },
  };
  const dir = folder({
    ...all(["in/people/a.jpg", "in/wide/b.jpg", "in/both.jpg", "in/neither.jpg"], A),
    "thumbs.config.mjs": `export default ${JSON.stringify({ input: "in", output: "out", manifest: true, presets })}`,
  });
  await dir.thumbs();
  assert.deepEqual(dir.list("out"), [
    "both_thumb_avatars.jpg",
    "both_thumb_banners.webp",
    "manifest.json",
    "people/a_thumb.jpg",
    "wide/b_thumb.webp",
  ]);
  await assertCard(dir.path("out/people/a_thumb.jpg"), "48x48");
  await assertCard(dir.path("out/wide/b_thumb.webp"), "120x80");
  assert.deepEqual(JSON.parse(dir.read("out/manifest.json")).images["both.jpg"].presets.banners, {
    srcset: { webp: "both_thumb_banners.webp 120w" },
  });
});

test("a config file that was only found runs no script and turns on nothing risky", async () => {
  const script =
    'import { writeFileSync } from "node:fs"; writeFileSync("ran", ""); export default { size: 30 };';
  const found = {
    "thumbs.config.mjs": [script],
    "thumbs.config.json": [
      '{"force": "yes"}',
      '{"prune": true}',
      '{"presets": {"a": {"metadata": "ALL"}}}',
    ],
  };
  for (const [name, texts] of Object.entries(found)) {
    for (const text of texts) {
      const dir = folder({ "a.jpg": A, [name]: text });
      const { code, stderr } = await dir.thumbs(".", "out");
      assert.deepEqual([code, readdirSync(dir.root).length], [2, 2]);
      assert.match(stderr, /--config thumbs\.config\.\w+ to use it, or --no-config/);
    }
  }
  const dir = folder({ "in/a.jpg": A, "thumbs.config.mjs": script });
  assert.doesNotMatch((await dir.thumbs("in", "out", "--no-config")).stderr, /config/);
  assert.match(
    (await dir.thumbs("in", "out", "--config", "thumbs.config.mjs")).stderr,
    /^Using thumbs\.config\.mjs/,
  );
  await assertCard(dir.path("out/a_thumb.jpg"), "30x20", { tolerance: 20 });
});

test("a config file in UTF-16 is refused by that name, and html takes none that it only found", async () => {
  const config = Buffer.from('\ufeff{"size": 30}', "utf16le");
  const dir = folder({ "site/index.html": "<p>", "thumbs.config.json": config });
  assert.match((await dir.thumbs("site", "out")).stderr, /thumbs\.config\.json: it is UTF-16/);
  assert.equal((await dir.thumbs("html", "site")).code, 0);
});
