// What the journal keeps of captions and ratings, and what a rerun has to read again.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { card } from "../helpers/pictures.js";
import { place, rewriteJournal } from "../helpers/place.js";
import { serve } from "../helpers/web-server.js";

const captioned = (ImageDescription, width = 90) =>
  card(width, 60).withExif({ IFD0: { ImageDescription } }).jpeg().toBuffer();
const stars = (rating) =>
  `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="${rating}"/></rdf:RDF></x:xmpmeta>`;
const rated = (rating, width) => card(width, 60).withXmp(stars(rating)).jpeg().toBuffer();

const [SECRET, OTHER] = [await captioned("At the clinic"), await captioned("On the beach", 80)];
const RATED = {
  "in/1.jpg": await rated(1, 70),
  "in/3.jpg": await rated(3, 80),
  "in/5.jpg": await rated(5, 90),
};
const captionsOf = ({ results }) => results.map(({ status, caption }) => `${status} ${caption}`);

/** Runs the command, and says whether it needed a worker, without which no picture is opened. */
async function spied(dir, ...flags) {
  dir.write("spy.cjs", 'process.on("worker", () => console.error("a worker started"))');
  const run = await dir.start(["in", "out", "-j", 2, ...flags], { node: ["-r", "./spy.cjs"] })
    .ended;
  assert.equal(run.code, 0, run.stderr);
  return Object.assign(run, { hasRead: run.stderr.includes("a worker") });
}

/** A file that was written a moment ago has no stamp that can be trusted. */
async function settled(files) {
  const dir = place(files);
  await sleep(50);
  return dir;
}

test("a plain run keeps captions out of the journal, and its results still have them", async () => {
  const dir = await settled({ "in/a.jpg": SECRET });
  assert.deepEqual(captionsOf(await dir.run("in")), ["done At the clinic"]);
  assert.deepEqual(captionsOf(await dir.run("in")), ["fresh At the clinic"]);
  assert.equal((await spied(dir)).hasRead, false);
  dir.move("in/a.jpg", "in/b.jpg");
  await spied(dir);
  assert.deepEqual(captionsOf(await dir.run("in")), ["fresh At the clinic"]);
  await dir.run("in", { manifest: true, metadata: "copyright" });
  await dir.run("in", { stateDir: dir.path("out/state") });
  assert.doesNotMatch(dir.journal("out"), /clinic/);
});

test("a caption stays in a journal only while it is published, or the journal lies elsewhere", async () => {
  for (const options of [{ gallery: true }, { metadata: "details" }]) {
    const dir = place({ "in/a.jpg": SECRET, "in/b.jpg": OTHER });
    await dir.run("in", options);
    assert.match(dir.journal(), /clinic/);
    await dir.run("in", { ...options, exclude: "a.jpg" });
    assert.deepEqual(dir.journal().match(/clinic|beach/g), ["beach"]);
  }
  const dir = place({ "in/a.jpg": SECRET });
  await dir.run("in", { stateDir: dir.path("state") });
  assert.match(dir.journal("state"), /clinic/);
});

test("an earlier release's captions leave the journal, also those of deleted and edited photos", async () => {
  const names = Array.from({ length: 20 }, (_, n) => [`in/${n}.jpg`, RATED["in/1.jpg"]]);
  for (const change of [
    () => {},
    (dir) => dir.remove("in/a.jpg"),
    (dir) => dir.write("in/a.jpg", OTHER),
  ]) {
    const dir = place({ ...Object.fromEntries(names), "in/a.jpg": SECRET });
    await dir.run("in");
    await rewriteJournal(dir, (record) => {
      if (record.isCaptionWithheld) record.details.caption = "At the clinic";
      delete record.isCaptionWithheld;
    });
    change(dir);
    await dir.run("in");
    assert.doesNotMatch(dir.journal(), /clinic/);
    assert.equal((await dir.run("in")).done, 0);
  }
});

test("a gallery over finished outputs has their captions, also for a URL", async (t) => {
  const site = await serve(t, () => OTHER);
  const dir = place({ "in/a.jpg": SECRET, "list.txt": `a.jpg\n${site.url("/b.jpg")}` });
  await dir.run("in", { fromList: "list.txt" });
  const run = await dir.run("in", { fromList: "list.txt", gallery: true });
  assert.deepEqual(captionsOf(run).sort(), ["fresh At the clinic", "fresh On the beach"]);
});

test("a rerun reads no unchanged photo, whether it was selected or not, under any filter", async () => {
  const dir = await settled(RATED);
  const run = async (...flags) => {
    const { hasRead, outcomes, summary } = await spied(dir, "--json", "--prune", ...flags);
    return [hasRead, [1, 3, 5].map((n) => outcomes[`${n}.jpg`]).join(), summary.pruned];
  };
  assert.deepEqual(await run("--min-rating", 3), [true, "NOT_SELECTED,done,done", []]);
  assert.deepEqual(await run("--min-rating", 3), [false, "NOT_SELECTED,fresh,fresh", []]);
  const stricter = [false, "NOT_SELECTED,NOT_SELECTED,fresh"];
  assert.deepEqual(await run("--min-rating", 4), [...stricter, ["3_thumb.jpg"]]);
  const journal = dir.journal();
  assert.deepEqual(await run("--min-rating", 5), [...stricter, []]);
  assert.equal(dir.journal(), journal);
  assert.doesNotMatch(journal, /1\.jpg/);
  assert.deepEqual(await run("--min-rating", 1), [true, "done,done,fresh", []]);
});

test("a new rating in the file or in a sidecar is followed", async () => {
  const dir = await settled(RATED);
  const run = () => dir.run("in", { minRating: 3, prune: true });
  await run();
  dir.write("in/1.xmp", stars(4));
  dir.write("in/3.jpg", await rated(2, 80));
  const { outcomes, results, pruned } = await run();
  assert.deepEqual(outcomes, { "1.jpg": "done", "3.jpg": "NOT_SELECTED", "5.jpg": "fresh" });
  assert.deepEqual(
    [results.flatMap(({ rating }) => rating ?? []).sort(), pruned],
    [[4, 5], ["3_thumb.jpg"]],
  );
});

test("the filter applies to a moved photo and to a dry run", async () => {
  const dir = place(RATED);
  const selected = { "1.jpg": "NOT_SELECTED", "3.jpg": "done", "5.jpg": "done" };
  assert.deepEqual((await dir.run("in", { minRating: 2, dryRun: true })).outcomes, selected);
  await dir.run("in");
  dir.move("in/1.jpg", "in/moved.jpg");
  assert.equal((await dir.run("in", { minRating: 2 })).outcomes["moved.jpg"], "NOT_SELECTED");
});

test("ratings that an earlier release did not record are read once, and nothing is rendered", async () => {
  const dir = await settled(RATED);
  await dir.run("in");
  await rewriteJournal(dir, (record) => {
    delete record.isRatingKnown;
    delete record.details;
  });
  assert.equal((await spied(dir)).hasRead, false);
  const { ino } = statSync(dir.path("out/3_thumb.jpg"));
  for (const isFirst of [true, false]) {
    const { hasRead, outcomes } = await spied(dir, "--json", "--min-rating", 3);
    const expected = { "1.jpg": "NOT_SELECTED", "3.jpg": "fresh", "5.jpg": "fresh" };
    assert.deepEqual([hasRead, outcomes], [isFirst, expected]);
  }
  assert.equal(statSync(dir.path("out/3_thumb.jpg")).ino, ino);
});
