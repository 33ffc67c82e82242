// Makes test pictures, and reads their pixels back.
import assert from "node:assert/strict";
import sharp from "sharp";
import { CARD, card } from "../../fixtures/card.js";

export { CARD, card };

sharp.cache(false);

export const jpeg = (width, height, options) =>
  card(width, height, options).jpeg({ quality: 92 }).toBuffer();
export const png = (width, height, options) => card(width, height, options).png().toBuffer();

/** `count` small JPEGs that all differ, under `in/`. */
export async function manyJpegs(count) {
  const entries = Array.from({ length: count }, async (_, index) => [
    `in/d${index % 3}/${index}.jpg`,
    await jpeg(300 + (index % 50), 200 + Math.floor(index / 50)),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

/** Takes far longer to draw than any test waits. */
export const SLOW_SVG = `<svg xmlns="http://www.w3.org/2000/svg" width="256" height="256">
<filter id="f"><feTurbulence baseFrequency="0.9" numOctaves="9"/><feMorphology radius="9"/></filter>
${'<rect width="256" height="256" filter="url(#f)"/>'.repeat(20000)}</svg>`;

/** The picture as stored, with no profile or orientation applied. `at` takes fractions. */
export async function look(input) {
  const { data, info } = await sharp(input, { ignoreIcc: true })
    .ensureAlpha()
    .raw()
    .toBuffer({ resolveWithObject: true });
  const { width, height } = info;
  const at = (x, y) => {
    const start = 4 * (Math.floor(y * height) * width + Math.floor(x * width));
    return [...data.subarray(start, start + 4)];
  };
  return { width, height, size: `${width}x${height}`, at };
}

export function assertColour(actual, expected, tolerance = 6, what = "colour") {
  const isClose = expected.every(
    (value, channel) => Math.abs(value - actual[channel]) <= tolerance,
  );
  assert.ok(isClose, `${what}: expected ${expected} ± ${tolerance}, got ${actual}`);
}

export async function assertCard(input, size, { colours = CARD, tolerance } = {}) {
  const picture = await look(input);
  const name = typeof input === "string" ? input : "picture";
  assert.equal(picture.size, size, name);
  for (const [quarter, colour] of colours.entries()) {
    const pixel = picture.at(quarter % 2 ? 0.75 : 0.25, quarter > 1 ? 0.75 : 0.25);
    assertColour(pixel, colour, tolerance, `${name}, quarter ${quarter}`);
  }
}
