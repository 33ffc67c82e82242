/** What this process may use. Node 20's own figure for cores ignores a container's CPU limit. */
import { existsSync, readFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { dirname, join } from "node:path";

const read = (path: string): string => (existsSync(path) ? readFileSync(path, "utf8") : "");

/** The tightest CPU quota on a cgroup or its ancestors, in cores. */
export function cpuQuota(mount: string, group: string): number {
  const v1 = (name: string): string => read(join(mount, "cpu", group, `cpu.cfs_${name}_us`));
  const text = read(join(mount, group, "cpu.max")) || `${v1("quota")} ${v1("period")}`;
  const [quota, period] = text.trim().split(/\s+/).map(Number);
  const own = quota > 0 && period > 0 ? quota / period : Number.POSITIVE_INFINITY;
  return group === "/" ? own : Math.min(own, cpuQuota(mount, dirname(group)));
}

export function usableCores(): number {
  const groups = read("/proc/self/cgroup");
  const group =
    (/[:,]cpu[:,](?:[^/\n]*)(\/.*)/.exec(groups) ?? /^0::(\/.*)/m.exec(groups))?.[1] ?? "/";
  return Math.min(availableParallelism(), Math.ceil(cpuQuota("/sys/fs/cgroup", group)));
}

/** Bytes that pictures may hold at once: half of what the machine or the container has. */
export const memoryBudget = (): number =>
  Math.min(totalmem(), process.constrainedMemory() || totalmem()) / 2;
