import assert from "node:assert/strict";
import { test } from "node:test";
import * as v from "valibot";
import { pictureProblem } from "../../dist/src/options/picture-problem.js";
import { checkValues } from "../../dist/src/options/settings.js";
import { layOut, outputSize } from "../../dist/src/plan/geometry.js";
import { recipeFor } from "../../dist/src/plan/recipe.js";
import { RECIPE } from "../../dist/src/plan/recipe-schema.js";

const presetOf = (options) => checkValues(options, (key) => key).presets[0];
function recipeOf(options, format = "jpeg") {
  const preset = presetOf(options);
  return recipeFor(preset, preset.size[0], format);
}

test("bytes and margins are read as people write them, and the rest is refused", () => {
  const read = {
    maxOutput: { "200kB": 2e5, "200 KB": 2e5, "200k": 2e5, "1.5MB": 15e5, "2KiB": 2048, 900: 900 },
    margin: { "5%": 0.05, 0.05: 0.05, 20: 20, "20px": 20, "0%": 0 },
  };
  for (const [key, values] of Object.entries(read))
    for (const [given, value] of Object.entries(values))
      assert.equal(presetOf({ [key]: given })[key], value, given);
  const refused = {
    maxOutput: ["0", "-1kB", "kB", "1.5", "200 kilos", "", true],
    margin: ["50%", "100%", "0.2px", "1.5", "-5", "wide", ""],
    size: ["0%", "%", "2000%", "50%x50%"],
  };
  for (const [key, values] of Object.entries(refused))
    for (const given of values) assert.throws(() => presetOf({ [key]: given }), /expected/, given);
});

test("options that cannot be honoured together are named", () => {
  const problems = [
    [{ margin: "5%" }, /^margin: .*contain/],
    [{ margin: 5, fit: "contain", size: "200,400x" }, /both sides.*400x/],
    [{ margin: 50, fit: "contain", size: "400x100" }, /no room in 400×100/],
    [{ gamut: "p3", format: "gif" }, /^gamut/],
    [{ lossless: true, format: "jpeg" }, /^lossless/],
  ];
  for (const [options, message] of problems)
    assert.match(pictureProblem(presetOf(options)), message);
  const boxes = [{ size: "400x", aspect: "1:1" }, { size: "original" }, {}];
  for (const box of boxes)
    assert.equal(pictureProblem(presetOf({ margin: 9, fit: "contain", ...box })), undefined);
});

test("a share of the source works with each fit, shape and margin", () => {
  const expected = [
    [{ size: "50%" }, "600x400"],
    [{ size: "50%", fit: "outside" }, "600x400"],
    [{ size: "150%", fit: "cover" }, "1200x800"],
    [{ size: "150%", enlarge: true }, "1800x1200"],
    [{ size: "0.01%" }, "1x1"],
    [{ size: "original", aspect: "1:1" }, "800x800"],
    [{ size: "50%", aspect: "2:1", fit: "cover" }, "600x300"],
    [{ size: "original", aspect: "1:1", fit: "contain", margin: "5%" }, "1200x1200"],
  ];
  for (const [options, size] of expected) {
    const { width, height } = outputSize(layOut({ width: 1200, height: 800 }, recipeOf(options)));
    assert.equal(`${width}x${height}`, size, JSON.stringify(options));
  }
});

test("a recipe is as earlier releases wrote it until an option is on, and all of it is queued", () => {
  assert.equal(
    JSON.stringify(recipeOf({ margin: 0, maxOutput: false, gamut: "srgb" })),
    '{"width":256,"height":256,"fit":"inside","position":"centre","background":[255,255,255,1],"enlarge":false,"format":"jpeg","quality":80,"lossless":false,"effort":"normal","isQualityAsked":false,"metadata":"none","decode":"reduced"}',
  );
  const on = { trim: true, margin: 3, sharpen: true, gamut: "p3", maxOutput: 9, quality: 90 };
  const sent = JSON.parse(JSON.stringify(recipeOf({ ...on, size: "50%" })));
  assert.deepEqual(v.parse(RECIPE, sent), sent);
  assert.ok(!v.is(RECIPE, { ...sent, margin: -1 }));
});
