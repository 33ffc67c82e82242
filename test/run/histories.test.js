import assert from "node:assert/strict";
import { test } from "node:test";
import { checkHistories } from "../helpers/histories.js";

test("no history of changes loses a picture, or gives one source another's", async (t) => {
  const { clean, refused } = await checkHistories(t, { numRuns: 60, seed: 20270104 });
  assert.ok(clean > refused && refused > 0, `${clean} clean runs, and ${refused} refused`);
});
