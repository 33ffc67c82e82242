// The outputs of --density and --svg keep.
import assert from "node:assert/strict";
import { test } from "node:test";
import { all, folder } from "../helpers/command.js";
import { assertCard, jpeg, png } from "../helpers/pictures.js";

const A = await jpeg(600, 400);
const svg = (content) =>
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 120 40">${content}</svg>`;

test("--density makes each size at every multiple, under a name of its own", async () => {
  const dir = folder({ "in/a.jpg": A });
  const { files } = await dir.run("in", "out", "-s", 90, "--density", "2x,1,1.5");
  assert.deepEqual(
    files[0].outputs.map(({ path, width, density }) => [path, width, density]),
    [
      ["a_thumb.jpg", 90, 1],
      ["a_thumb@1.5x.jpg", 135, 1.5],
      ["a_thumb@2x.jpg", 180, 2],
    ],
  );
  await assertCard(dir.path("out/a_thumb@2x.jpg"), "180x120");
  assert.equal((await dir.run("in", "out", "-s", 90)).summary.fresh, 1);

  const named = (output, name) =>
    dir.run("in", output, "-s", "60x,120x", "--density", "1,2", "--name", name);
  await named("sizes", "{name}-{size}.{ext}");
  assert.deepEqual(dir.list("sizes"), ["a-120x.jpg", "a-120x@2x.jpg", "a-60x.jpg", "a-60x@2x.jpg"]);
  for (const status of ["done", "fresh"])
    assert.deepEqual((await named("widths", "{name}-{width}.{ext}")).outcomes, { "a.jpg": status });
  assert.deepEqual(dir.list("widths"), ["a-120.jpg", "a-240.jpg", "a-60.jpg"]);
});

test("--svg keep copies an SVG once, even one that cannot be drawn", async () => {
  const sources = {
    "in/logo.svg": svg('<rect width="60" height="40" fill="red"/>'),
    "in/chart.SVG": svg(
      '<foreignObject><p xmlns="http://www.w3.org/1999/xhtml">Hi</p></foreignObject>',
    ),
    "in/logo.png": await png(),
  };
  const dir = folder(sources);
  const run = () =>
    dir.run("in", "out", "-s", "40,80", "-f", "webp", "--svg", "keep", "--placeholder");
  const { files } = await run();
  assert.deepEqual(dir.list("out"), [
    "chart_thumb.SVG",
    "logo_thumb.svg",
    "logo_thumb_40.webp",
    "logo_thumb_80.webp",
  ]);
  assert.equal(`${dir.read("out/chart_thumb.SVG")}`, sources["in/chart.SVG"]);
  const [{ format, width, height }] = files.find(({ source }) => source === "logo.svg").outputs;
  assert.deepEqual([format, width, height], ["svg", 120, 40]);
  assert.deepEqual((await run()).outcomes, all(["chart.SVG", "logo.png", "logo.svg"], "fresh"));
});

test("--svg keep copies nothing that is cut off, misnamed or over --max-output", async () => {
  const dir = folder({
    "in/cut.svg": svg("<g><rect/></g>").slice(0, -12),
    "in/photo.svg": A,
    "in/long.svg": svg("<g/>".repeat(500)),
  });
  const { outcomes } = await dir.run("in", "out", "--svg", "keep", "--max-output", "1kB");
  assert.deepEqual([outcomes["photo.svg"], outcomes["long.svg"]], ["BAD_NAME", "OUTPUT_TOO_LARGE"]);
  assert.deepEqual(dir.list("out"), []);
});
