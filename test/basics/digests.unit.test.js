import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { Digests } from "../../dist/src/basics/digests.js";

test("the set of digests keeps every row as it grows", () => {
  const digestOf = (row) => createHash("sha256").update(`${row}`).digest("hex");
  const digests = new Digests();
  for (let row = 0; row < 30_000; row++) {
    assert.equal(digests.rowOf(digestOf(row)), undefined);
    digests.add(digestOf(row), row);
  }
  for (let row = 0; row < 30_000; row++) assert.equal(digests.rowOf(digestOf(row)), row);
});
