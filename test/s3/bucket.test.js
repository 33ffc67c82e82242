import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { developable, RAW_FILES } from "../../fixtures/make-raw.js";
import { all, fixture, folder } from "../helpers/command.js";
import { assertCard, jpeg, png } from "../helpers/pictures.js";
import { bucket, isOfObject, proxy } from "../helpers/s3.js";

const photo = await jpeg(600, 400);
const other = await jpeg(400, 600);
const raw = RAW_FILES.cr2({ preview: await jpeg(1200, 800), orientation: 1, isAdobe: false });
const XMP = `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:rights><rdf:Alt>
<rdf:li xml:lang="x-default">All rights reserved</rdf:li></rdf:Alt></dc:rights></rdf:Description></rdf:RDF></x:xmpmeta>`;

const MIXED = {
  "in/a.jpg": photo,
  "in/a.cr2": raw,
  "in/a.xmp": XMP,
  "in/a.txt": "a caption",
  "in/a.b/c.png": await png(300, 300),
  "in/sensor.dng": developable({}),
  "in/odd/1+1 = 100%25 & <ü> 写真?#.jpg": other,
  "in/odd/card.tga": fixture("formats/card.tga"),
  "in/odd/card.heic": fixture("formats/card.heic"),
  "in/odd/notes.doc": "passed over",
  "in/.hidden/a.jpg": photo,
  "in/@eaDir/a.jpg": photo,
  "in/drafts/a.jpg": photo,
  "in-other/a.jpg": photo,
};

const through = (dir, { env }, ...args) => dir.start(["--json", ...args], { env }).ended;

test("a bucket's outputs are a folder's, in, out or both, and a rerun only lists", async () => {
  const [dir, store] = [folder(MIXED), await bucket({ ...MIXED, "in/": "", "in/marker.jpg/": "" })];
  const flags = ["-s", "64,128", "--exclude", "drafts", "--metadata", "all", "--manifest"];
  const local = await dir.run("in", "out", ...flags);
  assert.equal(local.summary.done, 7, local.stderr);
  const both = await dir.run(store.url("in"), store.url("out"), ...flags);
  assert.deepEqual([both.code, both.outcomes], [0, local.outcomes]);
  assert.doesNotMatch(both.stderr, /Warning/);
  assert.deepEqual(both.summary.otherFiles, local.summary.otherFiles);
  await dir.run(store.url("in/"), "down", ...flags);
  await dir.run("in", store.url("up/"), ...flags);
  for (const tree of [await store.tree("out"), dir.tree("down"), await store.tree("up")])
    assert.deepEqual(tree, dir.tree("out"));
  assert.ok((await store.read("out/a_thumb_64.jpg")).includes("All rights reserved"));

  const counter = await proxy();
  const again = await through(
    dir,
    counter,
    store.url("in"),
    store.url("out"),
    ...flags.slice(0, -1),
  );
  assert.equal(again.summary.fresh, 7);
  const unexpected = counter.requests.filter((one) => one.method !== "GET" || isOfObject(one));
  assert.deepEqual(unexpected, []);
});

test("shards are a folder's too, and are then fresh", async () => {
  const [dir, store] = [folder(MIXED), await bucket(MIXED)];
  await dir.run("in", "out", "--tar", 3);
  const args = [store.url("in"), store.url("out"), "--tar", 3];
  assert.equal((await dir.run(...args)).code, 0);
  assert.deepEqual(await store.tree("out"), dir.tree("out"));
  assert.equal((await store.head("out/00000.tar")).ContentType, "application/x-tar");
  const counter = await proxy();
  assert.equal((await through(dir, counter, ...args)).summary.fresh, 8);
  assert.deepEqual(
    counter.requests.filter(({ key }) => /^in\/|\.tar$/.test(key)),
    [],
  );
});

test("changes on either side are found, and only our own outputs are replaced or pruned", async () => {
  const names = ["changed", "copied", "deleted", "edited", "gone", "gone-edited", "same"];
  const store = await bucket(
    all(
      names.map((name) => `in/${name}.jpg`),
      photo,
    ),
  );
  const dir = folder();
  const args = [store.url("in"), store.url("in/thumbs"), "--prune"];
  await dir.run(...args);
  // Of the same size, so that only the ETag tells.
  const padded = (bytes) => Buffer.concat([bytes], 100_000);
  await store.write("in/changed.jpg", padded(photo));
  await dir.run(...args);
  await store.write("in/changed.jpg", padded(other));
  await store.write("in/copied.jpg", photo);
  await store.write("in/foreign.jpg", photo);
  for (const name of ["edited", "gone-edited", "foreign", "stranger"])
    await store.write(`in/thumbs/${name}_thumb.jpg`, "someone's work");
  for (const key of ["thumbs/deleted_thumb", "gone", "gone-edited"])
    await store.remove(`in/${key}.jpg`);

  const before = await store.tree("in");
  const dry = await dir.run(...args, "--dry-run");
  assert.deepEqual([dry.summary.pruned, await store.tree("in")], [["gone_thumb.jpg"], before]);
  const { outcomes, summary } = await dir.run(...args);
  assert.deepEqual(outcomes, {
    ...all(["changed.jpg", "deleted.jpg"], "done"),
    ...all(["copied.jpg", "same.jpg"], "fresh"),
    ...all(["edited.jpg", "foreign.jpg"], "OUTPUT_EXISTS"),
  });
  assert.deepEqual(summary.pruned, ["gone_thumb.jpg"]);
  const files = await store.files("in/thumbs");
  await assertCard(files["changed_thumb.jpg"], "171x256");
  assert.equal(files["gone_thumb.jpg"], undefined);
  for (const name of ["edited", "gone-edited", "foreign", "stranger"])
    assert.equal(`${files[`${name}_thumb.jpg`]}`, "someone's work");
});

test("an input with no pictures prunes nothing, and in place no output becomes a source", async () => {
  const [dir, store] = [folder(), await bucket({ "in/a.jpg": photo, "in/notes.doc": "text" })];
  for (const status of ["done", "fresh"])
    assert.deepEqual((await dir.run(store.url("in"), store.url("in"))).outcomes, {
      "a.jpg": status,
    });
  await store.remove("in/a.jpg");
  const { code, stdout, stderr } = await dir.run(store.url("in"), store.url("in"), "--prune");
  assert.equal(code, 2);
  assert.match(stdout + stderr, /no images, so nothing was pruned/);
  assert.deepEqual(await store.list("in"), ["a_thumb.jpg", "notes.doc"]);
});

test("no key leads out of a local output", async () => {
  const keys = ["in/../up.jpg", "in/a/../../../far.jpg", "in//rooted.jpg", "in/x//y.jpg"];
  const [dir, store] = [folder(), await bucket(all(keys, photo))];
  const { outcomes } = await dir.run(store.url("in"), "deep/er/out");
  assert.deepEqual(outcomes, {
    ...all(["../up.jpg", "a/../../../far.jpg"], "BAD_NAME"),
    ...all(["/rooted.jpg", "x//y.jpg"], "done"),
  });
  const made = dir.list(".").filter((path) => !path.includes(".thumbs/"));
  assert.deepEqual(made, ["deep/er/out/rooted_thumb.jpg", "deep/er/out/x/y_thumb.jpg"]);
  dir.write("list", keys.map(store.url).join("\n"));
  assert.equal((await dir.run("--from-list", "list", "deep/er/listed")).summary.done, 4);
  assert.equal(dir.list(`deep/er/listed/${store.name}`).length, 4);
});

test("outputs have their type, only hashed names are immutable, and none is public", async () => {
  const [dir, store, watcher] = [folder({ "in/a.jpg": photo }), await bucket(), await proxy()];
  await through(dir, watcher, "in", store.url("hashed"), "--name", "{hash}.{ext}");
  dir.write("in/b.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>');
  await through(
    dir,
    watcher,
    "in",
    store.url("plain"),
    "-f",
    "jpeg,webp",
    "--gallery",
    "--svg",
    "keep",
  );
  assert.equal((await store.head("plain/b_thumb.svg")).ContentType, "image/svg+xml");
  const [hashed] = await store.list("hashed");
  const keys = ["plain/a_thumb.jpg", "plain/a_thumb.webp", "plain/index.html", `hashed/${hashed}`];
  const heads = await Promise.all(keys.map(store.head));
  assert.deepEqual(
    heads.map(({ ContentType, CacheControl }) => [ContentType, CacheControl]),
    [
      ["image/jpeg", undefined],
      ["image/webp", undefined],
      ["text/html; charset=utf-8", undefined],
      ["image/jpeg", "max-age=31536000, immutable"],
    ],
  );
  assert.doesNotMatch(JSON.stringify(watcher.requests), /x-amz-(acl|grant)/);
});

test("a RAW file is read by ranges of one version, even when it is huge or has moved", async () => {
  const huge = Buffer.concat([raw], 65 << 20);
  const [dir, store] = [folder(), await bucket({ "in/a.cr2": huge })];
  const counter = await proxy();
  const run = () => through(dir, counter, store.url("in"), "out");
  assert.deepEqual((await run()).outcomes, { "a.cr2": "done" });
  await store.write("in/b.cr2", huge);
  assert.deepEqual((await run()).outcomes, { "a.cr2": "fresh", "b.cr2": "done" });
  for (const name of ["a", "b"]) await assertCard(dir.path(`out/${name}_thumb.jpg`), "256x171");
  const reads = counter.requests.filter(isOfObject);
  assert.ok(reads.every(({ headers }) => headers.range && headers["if-match"]));
  assert.ok(reads.reduce((sum, { bytes }) => sum + bytes, 0) < 1e6);
});

test("objects can be named alone, among other inputs, or in a list", async () => {
  const store = await bucket({ "x/a.jpg": photo, "x/a.cr2": raw, "y/b+ c.jpg": other });
  const dir = folder({ "z/c.jpg": photo });
  await dir.run(store.url("x/a.cr2"), "one", "--keep-times");
  assert.deepEqual(dir.list("one"), ["a.cr2_thumb.jpg"]);
  const { LastModified } = await store.head("x/a.cr2");
  assert.deepEqual(statSync(dir.path("one/a.cr2_thumb.jpg")).mtime, LastModified);
  await dir.run(store.url("x/a.cr2"), "small.png");
  await assertCard(dir.path("small.png"), "256x171");
  assert.match((await dir.thumbs(store.url("x"), "many.png")).stderr, /the input is a prefix/);
  await dir.run(store.url("x/a.jpg"), store.url("y"), "z", "several");
  assert.deepEqual(dir.list("several"), ["a_thumb.jpg", "y/b+ c_thumb.jpg", "z/c_thumb.jpg"]);

  const [a, b, missing] = ["x/a.jpg", "y/b+ c.jpg", "x/missing.jpg"].map(store.url);
  dir.write("list", [a, b, missing].join("\n"));
  const args = ["--from-list", "list", store.url("listed")];
  const first = await dir.run(...args);
  assert.deepEqual(first.outcomes, { [a]: "done", [b]: "done", [missing]: "UNREADABLE" });
  await store.write("x/a.jpg", other);
  const counter = await proxy();
  const second = await through(dir, counter, ...args);
  assert.deepEqual(second.outcomes, { [a]: "done", [b]: "fresh", [missing]: "UNREADABLE" });
  assert.ok(!counter.requests.some(({ key }) => key === "y/b+ c.jpg"));
});

test("with --state-dir nothing but outputs is in the bucket", async () => {
  const [dir, store] = [folder(), await bucket({ "in/a.jpg": photo })];
  for (const status of ["done", "fresh"]) {
    const run = await dir.run(store.url("in"), store.url("out"), "--state-dir", "state");
    assert.deepEqual(run.outcomes, { "a.jpg": status });
  }
  assert.deepEqual(await store.list("out/.thumbs"), []);
});
