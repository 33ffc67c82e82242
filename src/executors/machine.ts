/**
 * Finds how many cores and how much memory this process may use. It reads the cgroup files itself,
 * because Node 20's own figures can miss a container's limits or those of a parent cgroup.
 */
import { existsSync, readFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { dirname, join } from "node:path";

const CGROUPS = "/sys/fs/cgroup";

const read = (path: string): string => (existsSync(path) ? readFileSync(path, "utf8") : "");

/**
 * Returns the path of this process's cgroup for a controller such as `cpu` or `memory`. cgroups v1
 * is tried first, and then v2.
 */
function groupOf(controller: string): string {
  const groups = read("/proc/self/cgroup");
  const v1 = new RegExp(`[:,]${controller}[:,][^/\\n]*(/.*)`);
  return (v1.exec(groups) ?? /^0::(\/.*)/m.exec(groups))?.[1] ?? "/";
}

/** Returns the lowest limit that is set on a cgroup or on any of its ancestors. */
function tightest(group: string, limitOf: (group: string) => number): number {
  const own = limitOf(group);
  const above = group === "/" ? Number.POSITIVE_INFINITY : tightest(dirname(group), limitOf);
  return own > 0 ? Math.min(own, above) : above;
}

/** Returns the CPU limit of the cgroup `leaf` in cores, or Infinity if it has none. */
export const cpuQuota = (mount: string, leaf: string): number =>
  tightest(leaf, (group) => {
    const v1 = (name: string): string => read(join(mount, "cpu", group, `cpu.cfs_${name}_us`));
    const text = read(join(mount, group, "cpu.max")) || `${v1("quota")} ${v1("period")}`;
    const [quota, period] = text.trim().split(/\s+/).map(Number);
    return quota / period;
  });

/** Returns the memory limit of the cgroup `leaf` in bytes, or Infinity if it has none. */
export const memoryLimit = (mount: string, leaf: string): number =>
  tightest(leaf, (group) =>
    Number(
      read(join(mount, group, "memory.max")) ||
        read(join(mount, "memory", group, "memory.limit_in_bytes")),
    ),
  );

export const usableCores = (): number =>
  Math.min(availableParallelism(), Math.ceil(cpuQuota(CGROUPS, groupOf("cpu"))));

/** The bytes that all workers may use together, which is half of the available memory. */
export const memoryBudget = (): number =>
  Math.min(totalmem(), memoryLimit(CGROUPS, groupOf("memory"))) / 2;

/** The bytes that one worker thread uses, with its codecs loaded, while it renders a photo. */
const WORKER_MEMORY = 100e6;

/**
 * Returns how many worker threads to use: `asked` if it is given, or else one for each core. The
 * count never exceeds what fits in memory. Nor does it exceed twice the number of cores, since more
 * threads would be no faster.
 */
export function workerCount(asked: number | undefined): number {
  const cores = usableCores();
  const affordable = Math.floor(memoryBudget() / 2 / WORKER_MEMORY);
  return Math.max(1, Math.min(asked ?? cores, 2 * cores, affordable));
}
