/**
 * Runs take no lock. Each has a scratch folder and a journal segment under its own id, and what a
 * dead run left behind is cleared by a later one.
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
  rmSync,
  statSync,
  utimes,
} from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { systemCode } from "../basics/errors.ts";
import { shortHash } from "../basics/hash.ts";
import { nearestExisting } from "../basics/paths.ts";

const HEARTBEAT_MS = 10_000;
/** A run on another machine can be judged only by its heartbeat. */
const SILENCE_ELSEWHERE_MS = 10 * 60_000;
/** A process here may be suspended for long; after this, its id is taken to have been reused. */
const SILENCE_HERE_MS = 7 * 24 * 3600_000;

const SCRATCH_NAME = /^run-(\w{8})-(\d+)-\w+$/;
const PID_NAMESPACE = "/proc/self/ns/pid";

/** Process ids mean the same to two runs only if this does. Containers can share a host name. */
const machine = shortHash(
  hostname() + (existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : ""),
).slice(0, 8);

export const newRunId = (): string => `${machine}-${process.pid}-${randomBytes(4).toString("hex")}`;
export const scratchName = (runId: string): string => `run-${runId}`;

function processExists(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // In a container with no init, a killed process can stay a zombie for good.
    return (
      process.platform !== "linux" || !readFileSync(`/proc/${pid}/stat`, "latin1").includes(") Z ")
    );
  } catch (error) {
    return systemCode(error) === "EPERM";
  }
}

export function isRunning(stateFolder: string, runId: string): boolean {
  const heartbeat = statSync(join(stateFolder, scratchName(runId)), { throwIfNoEntry: false });
  if (!heartbeat) return false;
  const [itsMachine, pid] = runId.split("-");
  const silence = Date.now() - heartbeat.mtimeMs;
  if (itsMachine !== machine) return silence < SILENCE_ELSEWHERE_MS;
  return processExists(Number(pid)) && silence < SILENCE_HERE_MS;
}

const remove = (folder: string): void => rmSync(folder, { recursive: true, force: true });

/** Queue workers can still be adding files to a dead run's folder, so it is moved from under them. */
function clearAway(folder: string, aside: string): void {
  try {
    renameSync(folder, aside);
    remove(aside);
  } catch {
    // Another run has cleared it, or it is another user's. Neither is a reason not to start.
  }
}

/** Makes this run's scratch folder and clears those of dead runs. Gives the function that ends it. */
export function beginRun(stateFolder: string, runId: string): () => void {
  const scratch = join(stateFolder, scratchName(runId));
  // A recursive mkdir reports a read-only disk as a missing folder, so the cause is asked for first.
  accessSync(nearestExisting(stateFolder), constants.W_OK);
  mkdirSync(stateFolder, { recursive: true });
  mkdirSync(scratch);
  for (const name of readdirSync(stateFolder)) {
    if (SCRATCH_NAME.test(name) && !isRunning(stateFolder, name.slice("run-".length))) {
      clearAway(join(stateFolder, name), join(scratch, name));
    }
  }
  const heartbeat = setInterval(
    () => utimes(scratch, new Date(), new Date(), () => {}),
    HEARTBEAT_MS,
  );
  heartbeat.unref();
  return () => {
    clearInterval(heartbeat);
    remove(scratch);
  };
}
