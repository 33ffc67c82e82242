import assert from "node:assert/strict";
import { test } from "node:test";
import { thumbs } from "batch-thumbs";
import sharp from "sharp";
import { folder } from "../helpers/command.js";
import { png } from "../helpers/pictures.js";

const svg = (content, size = 'width="400" height="100"') =>
  `<svg xmlns="http://www.w3.org/2000/svg" ${size}>${content}</svg>`;

/** Draws each content, and returns the left, top, right and bottom of its ink. */
async function inkOf(contents) {
  const dir = folder(
    Object.fromEntries(contents.map((one, index) => [`in/${index}.svg`, svg(one)])),
  );
  await thumbs({ input: dir.path("in"), output: dir.path("out"), size: 400 });
  const box = async (_, index) => {
    const alpha = await sharp(dir.path(`out/${index}_thumb.png`))
      .extractChannel("alpha")
      .raw()
      .toBuffer();
    const inked = [...alpha.keys()].filter((at) => alpha[at] > 64);
    const xs = inked.map((at) => at % 400).sort((a, b) => a - b);
    return [xs[0], Math.floor(inked[0] / 400), xs.at(-1) + 1, Math.floor(inked.at(-1) / 400) + 1];
  };
  return Promise.all(contents.map(box));
}
const assertNear = (actual, expected, slack, what) =>
  assert.ok(Math.abs(actual - expected) <= slack, `${what}: ${actual}, not ${expected}`);

test("text spans its textLength, wherever its font and its anchor are set", async () => {
  const long = "HHH HHHH HHHHH HHHH HHH HHH";
  const contents = [
    `<text x="50" y="60" font-size="24" textLength="200">${long}</text>`,
    '<text x="50" y="60" font-size="12pt" textLength="200px">\n  H  &amp; H\n</text>',
    `<g font-size="240" text-anchor="middle"><text x="1500" y="600" transform="scale(.1)" textLength="2000">${long}</text></g>`,
    `<style>.a text { font: bold 30px monospace; letter-spacing: 5px }</style><g class="a"><text x="250" y="60" text-anchor="end" textLength="200" lengthAdjust="spacingAndGlyphs">${long}</text></g>`,
    '<text y="60" font-size="20"><tspan x="50" textLength="100">HH </tspan><tspan x="150" textLength="100"> HH</tspan></text>',
  ];
  for (const [index, [left, , right]] of (await inkOf(contents)).entries()) {
    assertNear(left, 51, 2, contents[index]);
    assertNear(right, 249, 2, contents[index]);
  }
});

test("digits and spaces do not come from an emoji font", async () => {
  const text = (attributes) => `<text x="5" y="60" font-size="24" ${attributes}>15, 2008</text>`;
  const [times, sans, excalidraw, system, sheet] = await inkOf([
    text('font-family="Times New Roman"'),
    text('font-family="sans-serif"'),
    text('font-family="Excalifont, Xiaolai, Segoe UI Emoji"'),
    text('style="font-family: Unknown, sans-serif, &quot;Apple Color Emoji&quot;, emoji"'),
    `<style>text { font: 24px "Noto Color Emoji", sans-serif }</style>${text("")}`,
  ]);
  assert.deepEqual([excalidraw, system, sheet], [times, sans, sans]);
});

test("a photo in a symbol, top-aligned text and physical units lie where a browser puts them", async () => {
  const url = `data:image/png;base64,${(await png(60, 40)).toString("base64")}`;
  const [photo, text, inch] = await inkOf([
    `<symbol id="a"><image href="${url}" width="100%" height="100%"/></symbol><use href="#a" x="30" y="10" width="60" height="60"></use>`,
    '<text y="20" font-size="40" font-family="Helvetica" dominant-baseline="text-before-edge">H</text>',
    '<rect width="1in" height="36pt"/>',
  ]);
  assert.deepEqual(photo, [30, 20, 90, 60]);
  assertNear(text[3], 56, 2, "the baseline");
  assert.deepEqual(inch, [0, 0, 96, 48]);
});

test("an SVG that is only copied need not be drawable, and has a browser's size", async () => {
  const html =
    '<foreignObject width="9" height="9"><p xmlns="http://www.w3.org/1999/xhtml">text</p></foreignObject>';
  const rest =
    '<style>a{--c:red}b{--c:blue}</style><rect fill="var(--c)"/><image href="data:,junk"/>';
  const source = svg(html + rest, 'width="210mm" height="75pt"');
  const dir = folder({ "in/a.svg": source });
  const { results } = await thumbs({ input: dir.path("in"), output: dir.path("out"), svg: "keep" });
  const [{ path, width, height }] = results[0].outputs;
  assert.deepEqual([width, height, `${dir.read(`out/${path}`)}`], [794, 100, source]);
});
