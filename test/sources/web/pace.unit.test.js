import assert from "node:assert/strict";
import { test } from "node:test";
import { Pace } from "../../../dist/src/sources/web/pace.js";

test("a host's pace is halved by a complaint, and comes back", (t) => {
  t.mock.timers.enable({ apis: ["Date"] });
  const pace = new Pace(20, 1000);
  for (const _ of [1, 2, 3]) pace.slowDown();
  assert.equal(pace.throttle.rate, 10);
  t.mock.timers.tick(1000);
  for (let answers = 0; answers < 20; answers++) pace.recover();
  assert.equal(pace.throttle.rate, 20);
});
