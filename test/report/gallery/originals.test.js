import assert from "node:assert/strict";
import { win32 } from "node:path";
import { test } from "node:test";
import { pathToOriginal } from "../../../dist/src/report/gallery/originals.js";
import { folder } from "../../helpers/command.js";
import { jpeg } from "../../helpers/pictures.js";
import { serve } from "../../helpers/web-server.js";

const A = await jpeg(600, 400);
const pageOf = (dir) => `${dir.read("out/index.html")}`;
const dataOf = (dir) => JSON.parse(/id="data">(.*)<\/script>/.exec(pageOf(dir))[1]);

test("only --originals lets a page say where the sources lie", async () => {
  const dir = folder({ "private/a b.jpg": A, "private/bad.jpg": "x", "work/keep": "" });
  await dir.run(dir.path("private"), "out", "--gallery", "--originals");
  assert.equal(dataOf(dir).pictures[0].original, "../private/a%20b.jpg");
  await dir.run(dir.path("private"), "out", "--gallery");
  assert.doesNotMatch(JSON.stringify(dataOf(dir)), /private/);

  dir.write("list", ["a b.jpg", "bad.jpg"].map((name) => dir.path("private", name)).join("\n"));
  await dir.run("--from-list", "list", "work", "out", "--gallery", "--name", "{hash}.{ext}");
  assert.equal(dataOf(dir).pictures[0].source, "…/a b.jpg");
  assert.doesNotMatch(JSON.stringify(dataOf(dir)), /private/);
});

test("--originals refuses a URL, and notes one that comes late in a list", async (t) => {
  const url = (await serve(t, () => A)).url("/b.jpg");
  const dir = folder({ "a.jpg": A, list: `a.jpg\n${url}` });
  const flags = ["out", "--gallery", "--originals", "--allow-host", "127.0.0.1"];
  const refused = await dir.run(url, ...flags);
  assert.equal(refused.code, 2);
  assert.match(refused.stderr, /--originals needs a relative path/);
  const { summary } = await dir.run("--from-list", "list", ...flags);
  assert.match(`${summary.notes}`, /cannot link to .*b\.jpg/);
  assert.deepEqual(
    dataOf(dir).pictures.flatMap(({ original }) => original ?? []),
    ["../a.jpg"],
  );
});

test("a relative path exists only within one drive or one bucket", () => {
  assert.equal(pathToOriginal("C:\\out", "C:\\in\\a.jpg", win32), "../in/a.jpg");
  assert.equal(pathToOriginal("C:\\out", "D:\\in\\a.jpg", win32), undefined);
  assert.equal(pathToOriginal("s3://one/out", "s3://one/in/a.jpg"), "../in/a.jpg");
  assert.equal(pathToOriginal("s3://one/out", "s3://two/in/a.jpg"), undefined);
  assert.equal(pathToOriginal("s3://one/out", "/in/a.jpg"), undefined);
  assert.equal(pathToOriginal("/out", "s3://one/in/a.jpg"), undefined);
});

test("a photo that a filter leaves out is not named in the page", async () => {
  const dir = folder({ "in/reject.jpg": A });
  const { outcomes } = await dir.run("in", "out", "--gallery", "--min-rating", "3");
  assert.deepEqual(outcomes, { "reject.jpg": "NOT_SELECTED" });
  assert.deepEqual(dataOf(dir).troubles, []);
  assert.doesNotMatch(pageOf(dir), /reject\.jpg/);
});

test("a gallery of small outputs suggests a second size", async () => {
  const dir = folder({ "in/a.jpg": A });
  const notes = async (...flags) => `${(await dir.run("in", ...flags, "--gallery")).stderr}`;
  assert.match(await notes("small"), /second size/);
  assert.doesNotMatch(await notes("large", "-s", "256,600"), /second size/);
});
