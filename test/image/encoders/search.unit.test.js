import assert from "node:assert/strict";
import { test } from "node:test";
import { highestThatFits } from "../../../dist/src/image/encoders/search.js";
import { card } from "../../helpers/pictures.js";

async function search(room, encode) {
  const tried = new Map();
  const file = await highestThatFits({
    ...{ format: "jpeg", room, lowest: 25, highest: 80 },
    encode: async (quality) => tried.set(quality, await encode(quality)).get(quality),
  });
  return { file, quality: [...tried].find(([, one]) => one === file)[0], count: tried.size };
}

test("the search finds the highest quality that fits, in at most four encodings on average", async () => {
  const counts = [];
  for (const texture of [15, 40, 90]) {
    const image = card(300, 200, { texture });
    const encode = (quality) => image.jpeg({ quality }).toBuffer();
    for (const best of [30, 45, 60, 70, 78]) {
      const { quality, count } = await search((await encode(best)).length + 1, encode);
      assert.ok(quality <= best && quality >= best - 1, `${quality} for ${best}`);
      counts.push(count);
    }
  }
  assert.ok(counts.reduce((a, b) => a + b) / counts.length <= 4, `${counts}`);
});

test("it ends soon on sizes of any shape, and gives the lowest quality where none fits", async () => {
  const shapes = [
    [() => 2000, 25, 2000],
    [(quality) => (quality > 40 ? 1001 : 1000), 40, 1000],
    [(quality) => 920 + quality, 80, 1000],
  ];
  for (const [sizeOf, highest, bytes] of shapes) {
    const { file, quality, count } = await search(1000, async (one) => Buffer.alloc(sizeOf(one)));
    assert.ok(quality <= highest && count <= 12, `${quality} in ${count}`);
    assert.equal(file.length, bytes);
  }
});
