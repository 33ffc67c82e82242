import assert from "node:assert/strict";
import { basename } from "node:path";
import { test } from "node:test";
import { checkHistories } from "../helpers/histories.js";
import { bucket } from "../helpers/s3.js";

test("in a bucket too, no history of changes loses a picture or gives one source another's", async (t) => {
  const store = await bucket();
  const output = {
    location: (world) => store.url(basename(world.dir.root)),
    files: (location) => store.files(basename(location)),
  };
  const { clean, refused } = await checkHistories(t, { numRuns: 20, seed: 20270104, output });
  assert.ok(clean > refused && refused > 0, `${clean} clean runs, and ${refused} refused`);
});
