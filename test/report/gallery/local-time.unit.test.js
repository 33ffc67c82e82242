import assert from "node:assert/strict";
import { test } from "node:test";
import { localTimes } from "../../../dist/src/report/gallery/local-time.js";

const CLIP = "2024-05-10T03:30:00Z";
const IN_UTC = { taken: "2024-05-10T03:30:00", zone: "UTC" };
const IN_CALIFORNIA = { taken: "2024-05-09T20:30:00", zone: "UTC-07:00" };

test("a time in UTC takes the offset of the pictures around it, or is marked", () => {
  const cases = [
    [[], IN_UTC],
    [["2024-05-09T20:00:00", "2024-05-09", "2024-05-10T04:00:00Z"], IN_UTC],
    [["2024-05-09T09:00:00-07:00"], IN_CALIFORNIA],
    [["2024-05-20T09:00:00-07:00", "2024-05-01T09:00:00-07:00"], IN_CALIFORNIA],
    [["2024-05-01T09:00:00-07:00"], IN_UTC],
    [["2024-05-01T09:00:00+02:00", "2024-05-20T09:00:00-07:00"], IN_UTC],
    [["2024-05-09T15:00:00+02:00", "2024-05-09T22:00:00-07:00"], IN_CALIFORNIA],
    [["2024-05-10T09:00:00+05:45"], { taken: "2024-05-10T09:15:00", zone: "UTC+05:45" }],
    [["2024-05-10T03:00:00+00:00"], { ...IN_UTC, zone: "UTC+00:00" }],
  ];
  for (const [others, expected] of cases)
    assert.deepEqual(localTimes([CLIP, ...others])(CLIP), expected, `${others}`);
});

test("a local time only loses its offset", () => {
  const localTime = localTimes(["2024-05-09T20:00:00-07:00"]);
  assert.deepEqual(localTime("2024-05-10T03:30:00+00:00"), { taken: "2024-05-10T03:30:00" });
  assert.deepEqual(localTime("2024-05-10"), { taken: "2024-05-10" });
  assert.deepEqual(localTime(undefined), { taken: undefined });
});
