import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { toSettings } from "../../dist/src/options/settings.js";
import { planner } from "../../dist/src/plan/targets.js";
import { SEEDED } from "../helpers/command.js";

test("no two sources share an output, in any order and on any file system", () => {
  const name = fc
    .tuple(
      fc.constantFrom("a", "A", "a.png", "a.JPG", "\u00e9", "e\u0301"),
      fc.constantFrom("jpg", "JPG", "jpeg", "png", "webp", "heic", "svg"),
    )
    .map((parts) => parts.join("."));
  const formats = fc.uniqueArray(fc.constantFrom("auto", "jpeg", "webp", "png"), { minLength: 1 });
  const folds = fc.constantFrom(
    (path) => path,
    (path) => path.toLowerCase(),
    (path) => path.normalize().toLowerCase(),
  );
  const distinct = fc.property(
    fc.uniqueArray(name, { size: "medium", maxLength: 15 }),
    formats,
    folds,
    (files, format, fold) => {
      const plan = (siblings) => {
        const targetsOf = planner(toSettings({ format }).presets, "", fold);
        return files.map((file) =>
          targetsOf({ id: file, name: file, siblings }).map(({ pattern }) => pattern),
        );
      };
      const paths = plan(files).flatMap((own) => [...new Set(own.map(fold))]);
      assert.equal(new Set(paths).size, paths.length);
      assert.deepEqual(plan(files.toReversed()), plan(files));
    },
  );
  fc.assert(distinct, SEEDED);
});
