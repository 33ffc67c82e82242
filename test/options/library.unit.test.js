import assert from "node:assert/strict";
import { test } from "node:test";
import { thumbs } from "batch-thumbs";

test("the library rejects a bad option with a code", async () => {
  await assert.rejects(thumbs({ input: ".", output: "x", maxPixel: 1 }), {
    name: "ThumbsError",
    code: "BAD_OPTION",
    message: /did you mean maxPixels/,
  });
});
