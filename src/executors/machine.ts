/** What this process may use. Node 20's own figures miss a container's limits, or its parent's. */
import { existsSync, readFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { dirname, join } from "node:path";

const CGROUPS = "/sys/fs/cgroup";

const read = (path: string): string => (existsSync(path) ? readFileSync(path, "utf8") : "");

/** This process's cgroup, under version 1 of that controller or else version 2. */
function groupOf(controller: string): string {
  const groups = read("/proc/self/cgroup");
  const v1 = new RegExp(`[:,]${controller}[:,][^/\\n]*(/.*)`);
  return (v1.exec(groups) ?? /^0::(\/.*)/m.exec(groups))?.[1] ?? "/";
}

/** The tightest limit on a cgroup or its ancestors. */
function tightest(group: string, limitOf: (group: string) => number): number {
  const own = limitOf(group);
  const above = group === "/" ? Number.POSITIVE_INFINITY : tightest(dirname(group), limitOf);
  return own > 0 ? Math.min(own, above) : above;
}

/** In cores. */
export const cpuQuota = (mount: string, leaf: string): number =>
  tightest(leaf, (group) => {
    const v1 = (name: string): string => read(join(mount, "cpu", group, `cpu.cfs_${name}_us`));
    const text = read(join(mount, group, "cpu.max")) || `${v1("quota")} ${v1("period")}`;
    const [quota, period] = text.trim().split(/\s+/).map(Number);
    return quota / period;
  });

/** In bytes. */
export const memoryLimit = (mount: string, leaf: string): number =>
  tightest(leaf, (group) =>
    Number(
      read(join(mount, group, "memory.max")) ||
        read(join(mount, "memory", group, "memory.limit_in_bytes")),
    ),
  );

export const usableCores = (): number =>
  Math.min(availableParallelism(), Math.ceil(cpuQuota(CGROUPS, groupOf("cpu"))));

/** Bytes that workers and their pictures may hold at once: half of what there is. */
export const memoryBudget = (): number =>
  Math.min(totalmem(), memoryLimit(CGROUPS, groupOf("memory"))) / 2;

/** What a worker holds with its codecs loaded and a photo in hand. */
const WORKER_MEMORY = 100e6;

/** Workers beyond twice the cores, or beyond what memory allows, would only take memory. */
export function workerCount(asked: number | undefined): number {
  const cores = usableCores();
  const affordable = Math.floor(memoryBudget() / 2 / WORKER_MEMORY);
  return Math.max(1, Math.min(asked ?? cores, 2 * cores, affordable));
}
