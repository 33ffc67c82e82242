import assert from "node:assert/strict";
import { test } from "node:test";
import { folder } from "../helpers/command.js";
import { jpeg, png } from "../helpers/pictures.js";

const A = await jpeg();

test("--min-size skips by the short side, on a rerun too", async () => {
  const dir = folder({ "in/a.jpg": A, "in/tall.png": await png(79, 300) });
  const expected = { "a.jpg": "done", "tall.png": "TOO_SMALL" };
  const { code, outcomes } = await dir.run("in", "out", "--min-size", 80);
  assert.deepEqual([code, outcomes, dir.list("out")], [0, expected, ["a_thumb.jpg"]]);
  assert.equal((await dir.run("in", "out", "--min-size", 81)).summary.skipped, 2);
});
