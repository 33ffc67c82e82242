/**
 * Lets several runs share an output folder without a lock. Each has a scratch folder that is named
 * after its run id, and touches it regularly as a heartbeat. A later run clears the scratch folders
 * of runs that have died.
 */
import { randomBytes } from "node:crypto";
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  utimes,
} from "node:fs";
import { hostname, networkInterfaces } from "node:os";
import { join } from "node:path";
import { systemCode } from "../basics/errors.ts";
import { tryStat } from "../basics/files.ts";
import { shortHash } from "../basics/hash.ts";
import { remove, retryWhileInUse } from "../basics/move.ts";
import { nearestExisting } from "../basics/paths.ts";

const HEARTBEAT_MS = 10_000;
/** A run on another machine counts as dead once its heartbeat is this old. */
const SILENCE_ELSEWHERE_MS = 10 * 60_000;
/**
 * A run on this machine counts as dead once its heartbeat is this old, even if a process with its
 * process id exists. The system is then assumed to have reused the id for another process. The
 * limit is long because a live run may be suspended for days.
 */
const SILENCE_HERE_MS = 7 * 24 * 3600_000;

const SCRATCH_NAME = /^run-(\w{8})-(\d+)-\w+$/;
const PID_NAMESPACE = "/proc/self/ns/pid";
const BOOT_ID = "/proc/sys/kernel/random/boot_id";

/**
 * Returns an id for this machine or container. Two runs get the same id only if they can see each
 * other's process ids. The host name is not enough, since containers can share it.
 */
function machineId(): string {
  const marks = existsSync(BOOT_ID)
    ? [readFileSync(BOOT_ID, "latin1"), existsSync(PID_NAMESPACE) && readlinkSync(PID_NAMESPACE)]
    : Object.values(networkInterfaces()).map((addresses) => addresses?.[0].mac);
  return shortHash([hostname(), ...marks].join()).slice(0, 8);
}
const machine = machineId();

export const newRunId = (): string => `${machine}-${process.pid}-${randomBytes(4).toString("hex")}`;
export const scratchName = (runId: string): string => `run-${runId}`;

function processExists(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // On Linux, a zombie (state Z) counts as dead. In a container with no init, a killed process
    // can stay a zombie for good.
    return (
      process.platform !== "linux" || !readFileSync(`/proc/${pid}/stat`, "latin1").includes(") Z ")
    );
  } catch (error) {
    return systemCode(error) === "EPERM";
  }
}

export function isRunning(stateFolder: string, runId: string): boolean {
  const heartbeat = tryStat(join(stateFolder, scratchName(runId)));
  if (!heartbeat) return false;
  const [itsMachine, pid] = runId.split("-");
  const silence = Date.now() - heartbeat.mtimeMs;
  if (itsMachine !== machine) return silence < SILENCE_ELSEWHERE_MS;
  return processExists(Number(pid)) && silence < SILENCE_HERE_MS;
}

export interface LiveRun {
  /**
   * Removes the scratch folders of dead runs. `salvage` is called with each one before it is
   * removed.
   */
  clearDead(salvage: (scratch: string) => void): void;
  end(): void;
}

/** Makes this run's scratch folder, and keeps its heartbeat going. */
export function beginRun(parent: string, runId: string): LiveRun {
  const scratch = join(parent, scratchName(runId));
  // A recursive mkdir reports a read-only disk as a missing folder, so write access is checked
  // first.
  accessSync(nearestExisting(parent), constants.W_OK);
  mkdirSync(scratch, { recursive: true });
  const beat = (): void => utimes(scratch, new Date(), new Date(), () => {});
  const heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
  return {
    clearDead(salvage) {
      for (const name of readdirSync(parent)) {
        if (!SCRATCH_NAME.test(name) || isRunning(parent, name.slice("run-".length))) continue;
        try {
          // Queue workers may still be adding files to the folder, so it is renamed before it is
          // removed.
          retryWhileInUse(() => renameSync(join(parent, name), join(scratch, name)));
          salvage(join(scratch, name));
          remove(join(scratch, name));
        } catch {
          // Another run has cleared the folder, or it belongs to another user. This run can start
          // anyway.
        }
      }
    },
    end() {
      clearInterval(heartbeat);
      remove(scratch);
      // With --state-dir, `.thumbs` is now empty, and should not stay in the output folder.
      if (readdirSync(parent).length === 0) retryWhileInUse(() => rmdirSync(parent));
    },
  };
}
