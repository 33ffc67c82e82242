import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { LONGEST_SIDE } from "../../dist/src/plan/formats.js";
import { layOut } from "../../dist/src/plan/geometry.js";
import { SEEDED } from "../helpers/command.js";

test("a layout keeps its shape, its box and its format's limit, and is never upscaled", () => {
  const side = fc.integer({ min: 1, max: 70000 });
  const format = fc.constantFrom(...Object.keys(LONGEST_SIDE));
  const fits = fc.property(
    side,
    side,
    side,
    fc.option(side, { nil: undefined }),
    format,
    (w, h, width, height, format) => {
      const layout = layOut(
        { width: w, height: h },
        { width, height, format, fit: "inside", enlarge: false },
      );
      assert.ok(layout.width >= 1 && layout.width <= Math.min(w, width, LONGEST_SIDE[format]));
      assert.ok(
        layout.height >= 1 && layout.height <= Math.min(h, height ?? h, LONGEST_SIDE[format]),
      );
      assert.ok(
        Math.abs(layout.width - w / layout.shrink) <= 1 &&
          Math.abs(layout.height - h / layout.shrink) <= 1,
      );
      assert.ok(
        [w, width, LONGEST_SIDE[format]].includes(layout.width) ||
          [height, LONGEST_SIDE[format]].includes(layout.height),
      );
    },
  );
  fc.assert(fits, SEEDED);
});
