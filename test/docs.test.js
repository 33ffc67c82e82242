import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { ERROR_CODES } from "../dist/src/basics/errors.js";
import { FILE, updated } from "../scripts/options-doc.js";
import { BIN, fixture, folder, ROOT } from "./helpers/command.js";
import { assertColour, look } from "./helpers/pictures.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const PAGES = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

test("the options reference is the schema", () => {
  const text = readFileSync(FILE, "utf8");
  assert.equal(text, updated(text), "run node scripts/options-doc.js");
});

test("every error code is explained", () => {
  assert.deepEqual(
    ERROR_CODES.filter((code) => !read("docs/errors.md").includes(`\`${code}\``)),
    [],
  );
});

const anchorsOf = (text) =>
  text.match(/(?<=^#+ ).*/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link leads to a file, and to a heading in it", () => {
  for (const page of PAGES) {
    for (const [, target, anchor] of read(page).matchAll(/\]\(([^)#:]*)(?:#([\w-]+))?\)/g)) {
      const path = target ? join(dirname(page), target) : page;
      assert.ok(existsSync(join(ROOT, path)), `${page}: ${target}`);
      if (anchor) assert.ok(anchorsOf(read(path)).includes(anchor), `${page}: ${target}#${anchor}`);
    }
  }
});

const SIDECAR = `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF><rdf:Description xmp:Rating="3"
  exif:DateTimeOriginal="2027-01-05T09:00:00"/></rdf:RDF></x:xmpmeta>`;

/** For each documented command: its output, the files there, and the size of one of them. */
const EXPECTED = [
  [/^npm run demo/, "thumb_imgs", 8, "trip/morning_thumb.jpg", 256],
  [/^thumbs \.\/imgs/, "thumb_imgs", 7, "trip/morning_thumb.jpg", 256],
  [/ previews /, "previews", 15, "trip/morning_thumb_400.jpg", 400],
  [/ selects /, "selects", 3, "trip/morning_thumb_400.jpg", 400],
  [/ proofs /, "proofs", 15, /^2027-01-05\/morning_400_\w+\.jpg$/, 400],
  [/ cropped /, "cropped", 7, "trip/morning_thumb.jpg", 1080],
  [/ padded /, "padded", 7, "trip/morning_thumb.jpg", 1080],
  [/ public\/img /, "public/img", undefined, /^trip\/morning\D*800.*\.webp$/, 800],
  [/ train /, "train", 7, "trip/morning_thumb.jpg", 224],
  [/^thumbs html /, "site", 9, /^trip\/morning-jpg-\d+-\w+\.webp$/, 1764],
  [/ shop /, "shop", 2, "A-1.jpg", 1000],
  [/ full /, "full", 7, "trip/morning.jpg", 2700],
  [/ small\.webp/, ".", undefined, "small.webp", 256],
];

test("the commands in the README and the recipes make what they say", {
  skip: process.platform === "win32",
}, async () => {
  const commands = ["README.md", "docs/recipes.md"].flatMap((page) =>
    read(page)
      .match(/(?<=```sh\n)[^`]*/g)
      .join("")
      .match(/^(thumbs |npm run demo).*/gm),
  );
  assert.ok(commands.length >= 12);
  for (const command of commands) {
    const dir = folder({
      "package.json": read("package.json"),
      "logo.png": fixture("imgs/cut-out.png"),
      "a.jpg": fixture("imgs/trip/morning.jpg"),
      "products.csv": "sku,url\nA-1,trip/morning.jpg\nA-2,cut-out.png\n",
      "site/index.html": '<img src="trip/morning.jpg" alt="">',
    });
    for (const name of ["imgs", "photos", "art", "raw", "site", "fixtures/imgs"])
      cpSync(join(ROOT, "fixtures/imgs"), dir.path(name), { recursive: true });
    dir.write("photos/trip/morning.xmp", SIDECAR);
    mkdirSync(dir.path("bin"));
    symlinkSync(BIN, dir.path("bin/thumbs"));
    symlinkSync(join(ROOT, "dist"), dir.path("dist"));
    const env = { ...process.env, PATH: dir.path("bin") + delimiter + process.env.PATH };
    const said = `${execSync(`(${command}\n) 2>&1`, { cwd: dir.root, env })}`;
    if (command.startsWith("thumbs bench")) {
      assert.match(said, /7 images; every run made identical bytes/);
      continue;
    }
    const [, output, count, name, width] = EXPECTED.find(([pattern]) => pattern.test(command));
    const files = dir.list(output);
    if (count) assert.equal(files.length, count, command);
    const made = files.find((file) => file === name || name.test?.(file));
    const [picture, source] = [await look(dir.path(output, made)), await look(dir.path("a.jpg"))];
    assert.equal(picture.width, width, command);
    // A padded picture has white at its top.
    assertColour(
      picture.at(0.5, 0.02),
      ["shop", "padded"].includes(output) ? [255, 255, 255] : source.at(0.5, 0.02),
      12,
      command,
    );
    if (width === 1080) assert.equal(picture.height, 1350, command);
    if (output === "shop")
      assert.deepEqual([picture.height, dir.read(`shop/${made}`).length <= 200_000], [1000, true]);
  }
});
