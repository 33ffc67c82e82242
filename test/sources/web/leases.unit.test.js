import assert from "node:assert/strict";
import { test } from "node:test";
import { Leases } from "../../../dist/src/sources/web/leases.js";

test("only the hosts in use and the most recent are remembered", () => {
  const discarded = [];
  const leases = new Leases(2, (value) => discarded.push(value));
  for (const key of ["held", "held"]) leases.take(key, () => key);
  leases.release("held");
  for (const key of "abacd") {
    leases.take(key, () => key);
    leases.release(key);
  }
  assert.deepEqual([discarded, leases.take("held", assert.fail)], [["b", "a"], "held"]);
});
