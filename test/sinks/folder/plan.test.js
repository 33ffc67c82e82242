import assert from "node:assert/strict";
import { test } from "node:test";
import { Journal } from "../../../dist/src/store/journal.js";
import { jpeg, png } from "../../helpers/pictures.js";
import { dated, place } from "../../helpers/place.js";

const [SMALL, MEDIUM, LARGE] = await Promise.all([40, 200, 600].map((width) => jpeg(width, width)));
const SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>';

test("the largest new files start first, and --dedupe keeps the listing's order", async () => {
  const dir = place({ "in/a.jpg": SMALL, "in/b.jpg": LARGE, "in/c.jpg": MEDIUM });
  const orderOf = async (...flags) =>
    (await dir.start(["in", ...flags, "--serial", "--json"]).ended).files.map(
      ({ source }) => source,
    );
  assert.deepEqual(await orderOf("out"), ["b.jpg", "c.jpg", "a.jpg"]);
  assert.deepEqual(await orderOf("unique", "--dedupe"), ["a.jpg", "b.jpg", "c.jpg"]);
});

test("of two photos with one name and day, the first keeps the name and the message has the remedy", async () => {
  const dir = place({
    "in/x/a.jpg": await dated("2024:06:15 10:00:00", 40),
    "in/y/a.jpg": await dated("2024:06:15 11:00:00", 400),
  });
  const { results } = await dir.run("in", { name: "{date}/{name}.{ext}", serial: true });
  const { source, error } = results.find((one) => one.error);
  assert.equal(source, "y/a.jpg");
  assert.match(error.message, /output of x\/a\.jpg; add \{dir\} or \{hash\} to --name/);
});

test("a clash of two extensions suggests {srcext}, which settles it", async () => {
  const dir = place({ "in/logo.svg": SVG, "in/logo.png": await png() });
  const run = (name) => dir.run("in", { name, format: "webp" });
  await assert.rejects(run("{dir}/{name}.{ext}"), /logo\.webp; add \{srcext\} to --name$/);
  assert.equal((await run("{dir}/{name}.{srcext}.{ext}")).done, 2);
});

test("two densities that come to one name give one file, which stays fresh", async () => {
  const dir = place({ "in/a.jpg": LARGE });
  const options = {
    name: "{name}-{width}.{ext}",
    size: "40x,80x",
    density: [1, 2],
    keepTimes: true,
  };
  for (const status of ["done", "fresh"]) assert.equal((await dir.run("in", options))[status], 1);
  assert.deepEqual(dir.list("out"), ["a-160.jpg", "a-40.jpg", "a-80.jpg"]);
});

test("finding one row's output does not visit the other rows that share its picture", () => {
  const journal = new Journal({ append() {} });
  for (let row = 0; row < 1000; row++)
    journal.record({ source: "a.jpg", path: `${row}-9.jpg`, output: { hash: "f", width: 9 } });
  let visits = 0;
  const found = journal.matching("a.jpg", ({ output }) => {
    visits++;
    return `7-${output.width}.jpg`;
  });
  assert.deepEqual([found.map(({ path }) => path), visits], [["7-9.jpg"], 2]);
});
