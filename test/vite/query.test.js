import assert from "node:assert/strict";
import { test } from "node:test";
import thumbs from "batch-thumbs/vite";
import sharp from "sharp";
import { profile, SPACES } from "../../fixtures/icc.js";
import { withProfile } from "../../fixtures/jpeg-edits.js";
import { folder } from "../helpers/command.js";
import { assertCard, assertColour, card, jpeg, look } from "../helpers/pictures.js";
import { devServer } from "../helpers/vite-server.js";

test("a query takes a size cap, trim, margin, sharpen, gamut and relative sizes", async (t) => {
  const dir = folder({
    "package.json": "{}",
    "a.jpg": await jpeg(600, 400, { texture: 20 }),
    "wide.jpg": withProfile(await jpeg(600, 400), profile(SPACES.displayP3)),
    "bordered.png": await sharp(await card(120, 80).png().toBuffer())
      .extend({ left: 200, top: 50, background: "white" })
      .toBuffer(),
  });
  const { imported, bytes } = await devServer(t, { root: dir.root, plugins: [thumbs()] });
  const output = async (file, query) => bytes(await imported(`${file}?import&${query}&thumbs&url`));

  for (const [size, expected] of [
    ["50%25", "300x200"],
    ["100x,50pct", "300x200"],
    ["50pct,450x", "450x300"],
    ["450x,original", "600x400"],
  ])
    assert.equal((await look(await output("a.jpg", `size=${size}`))).size, expected, size);

  const plain = await output("a.jpg", "size=300&maxOutput=false&sharpen=false");
  const cap = Math.round(plain.length * 0.8);
  assert.ok((await output("a.jpg", `size=300&maxOutput=${cap}`)).length <= cap);
  assert.ok((await output("a.jpg", "size=300&sharpen")).length > plain.length);

  await assertCard(await output("bordered.png", "size=120&trim"), "120x80");
  const padded = await look(await output("a.jpg", "size=150x100&fit=contain&margin=20%25"));
  assertColour(padded.at(0.25, 0.1), [255, 255, 255]);

  const profileOf = async (query) => (await sharp(await output("wide.jpg", query)).metadata()).icc;
  assert.deepEqual(
    [!!(await profileOf("size=60")), !!(await profileOf("gamut=p3"))],
    [false, true],
  );
});
