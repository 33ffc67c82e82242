// From a bucket to a bucket on a Ceph server of its own, with 30 ms added to each request.
// Usage: node bench/bucket.js <folder of camera JPEGs> [photos] [small objects] (needs GNU time)
import assert from "node:assert";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { card } from "../fixtures/card.js";
import { bucket, isOfObject, proxy } from "../test/helpers/s3.js";
import { hardware, here, median, printTable, scratchFolder, THUMBS, timed } from "./measure.js";
import { photosIn } from "./photos.js";

const DELAY_MS = 30;
const TURNS = 3;
const photos = photosIn(process.argv[2]).map((path) => readFileSync(path));
const [photoCount = 200, smallCount = 100_000] = process.argv.slice(3).map(Number);

const { env, requests } = await proxy(undefined, DELAY_MS);
const [scratch, report] = [scratchFolder(), join(scratchFolder(), "time")];
const store = await bucket();

/** A trailer makes each copy distinct. */
async function fill(prefix, pictures, count) {
  const numbers = Array(count).keys();
  async function lane() {
    for (const n of numbers) {
      const bytes = Buffer.concat([pictures[n % pictures.length], Buffer.from(`${n}`)]);
      await store.write(`${prefix}/${n}.jpg`, bytes);
    }
  }
  await Promise.all(Array.from({ length: 8 }, lane));
}

function scratchBytes() {
  try {
    const paths = readdirSync(scratch, { recursive: true }).map((name) => join(scratch, name));
    return paths.reduce(
      (sum, path) => sum + (statSync(path, { throwIfNoEntry: false })?.size ?? 0),
      0,
    );
  } catch {
    // The run has just removed its folder.
    return 0;
  }
}

async function measure(argv) {
  requests.length = 0;
  let mostScratch = 0;
  const sampling = setInterval(() => {
    mostScratch = Math.max(mostScratch, scratchBytes());
  }, 250);
  const { seconds, megabytes } = await timed({
    argv: ["time", "-o", report, "-f", "%U %S", ...argv],
    env: { ...env, TMPDIR: scratch },
  });
  clearInterval(sampling);
  const [user, system] = readFileSync(report, "utf8").split(" ").map(Number);
  const listings = requests.filter(({ isListing }) => isListing).length;
  const objects = requests.filter(isOfObject).length;
  const journal = requests.length - listings - objects;
  return [seconds, user + system, megabytes, mostScratch / 1e6, listings, journal, objects];
}

const rows = [
  ["run", "seconds", "CPU seconds", "peak MB", "scratch MB", "listings", "journal", "objects"],
];
function addRow(name, ...turns) {
  const medians = turns[0].map((_, column) => median(turns.map((turn) => turn[column])));
  rows.push([name, ...medians.map((value, column) => value.toFixed(column < 2 ? 2 : 0))]);
}

if (photoCount > 0) {
  await fill("photos", photos, photoCount);
  const [ours, theirs] = [[], []];
  for (let turn = 0; turn < TURNS; turn++) {
    ours.push(await measure([...THUMBS, store.url("photos"), store.url(`thumbs${turn}`)]));
    const script = [process.execPath, here("bucket-script.js")];
    theirs.push(await measure([...script, store.name, "photos/", `script${turn}/`]));
    for (const prefix of ["thumbs", "script"])
      assert.equal((await store.list(prefix + turn)).length, photoCount);
  }
  addRow(`${photoCount} camera photos, thumbs`, ...ours);
  addRow(`${photoCount} camera photos, SDK and sharp`, ...theirs);
}
if (smallCount > 0) {
  await fill("small", [await card(16, 16).jpeg().toBuffer()], smallCount);
  for (const run of ["first run", "rerun"]) {
    const figures = await measure([...THUMBS, store.url("small"), store.url("small-thumbs")]);
    addRow(`${smallCount} small objects, ${run}`, figures);
  }
  const journal = Object.values(await store.files("small-thumbs/.thumbs"));
  const bytes = journal.reduce((sum, { length }) => sum + length, 0);
  console.log(`The journal has ${Math.round(bytes / smallCount)} bytes for each output.`);
}
console.log(hardware());
printTable(rows);
