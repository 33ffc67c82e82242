import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { test } from "node:test";
import { acceptJob, acceptOutcome, toMessage } from "../../dist/src/executors/queue/message.js";
import { fixture, folder } from "../helpers/command.js";
import { machines } from "../helpers/machines.js";
import { jpeg, png } from "../helpers/pictures.js";
import { startRedis } from "../helpers/redis.js";
import { serve } from "../helpers/web-server.js";

test("fields that the queue does not know of travel both ways", () => {
  const dir = folder({ "in/a.jpg": "" });
  const [roots, scratch] = [{ input: dir.path("in"), output: dir.root }, dir.path(".thumbs/run-1")];
  mkdirSync(scratch, { recursive: true });
  const job = {
    path: dir.path("in/a.jpg"),
    scratch,
    recipes: [],
    placeholder: false,
    maxPixels: 1,
    timeout: 1,
    novel: { a: [1] },
  };
  const sent = JSON.parse(JSON.stringify(toMessage(job, roots, "1")));
  assert.deepEqual(acceptJob(sent, roots, "1"), { ...job, root: "input" });

  const outcome = (temporary) => ({ kind: "rendered", files: [{ temporary, novel: 1 }], novel: 2 });
  assert.deepEqual(acceptOutcome(outcome("a")), outcome("a"));
  for (const bad of [outcome("../a"), null])
    assert.equal(acceptOutcome(bad).error.code, "JOB_REFUSED");
});

test("every kind of option gives through the queue what it gives locally", async (t) => {
  const A = await jpeg(600, 400);
  const site = await serve(t, () => A);
  const files = {
    "in/a.jpg": A,
    "in/a.xmp": `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:DateTimeOriginal="2024-06-15T10:00:00"/></rdf:RDF></x:xmpmeta>`,
    "in/b.png": await png(300, 300),
    "in/phone.heic": fixture("formats/card.heic"),
    "in/small.jpg": await jpeg(20, 10),
    "logo.png": await png(40, 40),
    "list.txt": `a.jpg\n${site.url("/c.jpg")}`,
  };
  const { dir, worker, submit } = machines(t, (await startRedis(t)).url, files);
  const reference = folder(files);
  await worker();
  const commands = [
    "in out/1 -s 90,200 -f webp,jpeg -q webp=40,jpeg=70 --effort best --aspect 16:9 --watermark logo.png --watermark-position tile",
    "in out/2 --min-size 30 --placeholder --metadata details --gallery --manifest --lossless -f png",
    "in out/4 -s 50% --trim --fit contain --margin 5% --sharpen --gamut p3 -f jpeg -q 95 --max-output 4kB",
    "--from-list list.txt in out/3 --manifest",
  ];
  const told = ({ files }) =>
    Object.fromEntries(files.map(({ ms, ...file }) => [file.source, file]));
  for (const args of commands.map((command) => command.split(" "))) {
    const [local, queued] = await Promise.all([
      reference.run(...args),
      submit(...args, "--output-root", "out").ended,
    ]);
    assert.equal(local.code, 0, local.stderr);
    assert.deepEqual(told(queued), told(local));
  }
  const visible = (tree) => Object.entries(tree).filter(([path]) => !path.includes(".thumbs/"));
  assert.deepEqual(visible(dir.tree("out")), visible(reference.tree("out")));
});
