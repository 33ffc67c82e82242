import assert from "node:assert/strict";
import { test } from "node:test";
import { cpuQuota, memoryLimit } from "../../dist/src/executors/machine.js";
import { folder } from "../helpers/command.js";

test("a container's CPU limit is read from either kind of cgroup", () => {
  const v2 = folder({ "a/cpu.max": "250000 100000\n", "a/b/cpu.max": "max 100000\n" });
  const v1 = folder({ "cpu/cpu.cfs_quota_us": "150000\n", "cpu/cpu.cfs_period_us": "100000\n" });
  const none = folder({ "cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n" });
  assert.deepEqual(
    [cpuQuota(v2.root, "/a/b"), cpuQuota(v1.root, "/docker/x"), cpuQuota(none.root, "/")],
    [2.5, 1.5, Number.POSITIVE_INFINITY],
  );
});

test("a memory limit on a parent cgroup counts", () => {
  const v2 = folder({ "a/memory.max": "500000000\n", "a/b/memory.max": "max\n" });
  const v1 = folder({
    "memory/a/memory.limit_in_bytes": "7000\n",
    "memory/a/b/memory.limit_in_bytes": "9000\n",
  });
  assert.deepEqual(
    [memoryLimit(v2.root, "/a/b"), memoryLimit(v1.root, "/a/b"), memoryLimit(v2.root, "/")],
    [5e8, 7000, Number.POSITIVE_INFINITY],
  );
});
