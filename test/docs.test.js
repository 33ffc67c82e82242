import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { ERROR_CODES } from "../dist/src/basics/errors.js";
import { FILE, updated } from "../scripts/options-doc.js";
import { BIN, folder, ROOT } from "./helpers.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const PAGES = [
  "README.md",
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

test("every link leads to a file", () => {
  for (const page of PAGES) {
    for (const [, target] of read(page).matchAll(/\]\(([^)#:]+)[)#]/g)) {
      assert.ok(existsSync(join(ROOT, dirname(page), target)), `${page}: ${target}`);
    }
  }
});

test("the commands in the README and the recipes work", {
  skip: process.platform === "win32",
}, () => {
  const dir = folder({ "package.json": read("package.json") });
  for (const name of ["imgs", "photos", "art", "raw", "fixtures/imgs"])
    cpSync(join(ROOT, "fixtures/imgs"), dir.path(name), { recursive: true });
  mkdirSync(dir.path("bin"));
  symlinkSync(BIN, dir.path("bin/thumbs"));
  symlinkSync(join(ROOT, "dist"), dir.path("dist"));
  const commands = ["README.md", "docs/recipes.md"].flatMap((page) =>
    read(page).match(/^(thumbs |npm run demo).*/gm),
  );
  assert.ok(commands.length >= 7);
  const env = { ...process.env, PATH: dir.path("bin") + delimiter + process.env.PATH };
  for (const command of commands)
    assert.match(
      `${execSync(`(${command}\n) 2>&1`, { cwd: dir.root, env })}`,
      /\b7 images/,
      command,
    );
});
