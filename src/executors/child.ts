/** Starts one child process and sends it tasks. The child itself runs `workers/isolated.ts`. */
import { type ForkOptions, fork } from "node:child_process";
import type { Socket } from "node:net";
import { finished } from "node:stream/promises";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { awakeTimeout } from "../basics/timer.ts";
import type { Attempt, Task } from "../image/job.ts";
import { entryPath } from "./entries.ts";

/**
 * A message to the child: either a piece of a source file's bytes, or a task. The bytes are sent in
 * pieces before the task, because serializing a large file in one message would stall the parent's
 * event loop.
 */
export type ChildRequest = Uint8Array | { task: Task; hasBytes: boolean };

export interface ChildReply {
  attempt: Attempt;
  /** The memory that the child holds after the task, in bytes. */
  memory: number;
}

const HAS_GROUPS = process.platform !== "win32";
const PIECE_BYTES = 1 << 20;
const MAX_LOG_LENGTH = 16 << 10;
const LOG_WAIT_MS = 500;
const MAX_WORDS_LENGTH = 300;
/**
 * Matches what Node and V8 print around an error message, such as the source line and the stack.
 */
const NOISE =
  /^.*:\d+\n.*\n *\^+$|^( +at .*\{\n[\s\S]*?^\}| +at | *\d+: 0x|-----|<---|Node\.js v).*/gm;

export class Child {
  // The child is detached, so that Ctrl-C reaches only the parent. Its stdout is discarded, because
  // some decoders print to it and would corrupt `--json`.
  private readonly process = fork(entryPath("isolated"), {
    stdio: ["pipe", "ignore", "pipe", "ipc"],
    serialization: "advanced",
    execArgv: [],
    detached: HAS_GROUPS,
    windowsHide: true,
  } as ForkOptions);
  /** The last part of what the child wrote to stderr during this task, which explains a crash. */
  private log = "";
  /** Rejects the pending wait for a message. It is called if the child ends first. */
  private onEnd: (cause: Error) => void = () => {};

  constructor() {
    const stderr = this.process.stderr as Socket | undefined;
    stderr?.unref();
    stderr?.setEncoding("utf8").on("data", (text) => {
      this.log = (this.log + text).slice(-MAX_LOG_LENGTH);
    });
    const logEnded = stderr && finished(stderr, { writable: false }).catch(() => {});
    // An error event is reported only if the child failed to start, and so has no pid. Any later
    // error comes from a failed send, and is ignored because the exit event that follows gives a
    // better reason.
    this.process.on("error", (error) => this.process.pid ?? this.onEnd(error));
    this.process.once("exit", async (code, signal) => {
      await Promise.race([logEnded, sleep(LOG_WAIT_MS, 0, { ref: false })]);
      const words = this.log.replace(NOISE, "").replace(/\s+/g, " ").trim();
      const ending = signal ?? `exit code ${code}`;
      this.onEnd(new Error(words ? `${ending}: ${words.slice(-MAX_WORDS_LENGTH)}` : ending));
    });
  }

  get isAlive(): boolean {
    return this.process.connected;
  }

  /** Waits until the child is ready for a task. Returns false if that takes more than `seconds`. */
  async started(seconds: number): Promise<boolean> {
    return (await this.nextMessage(seconds)) !== undefined;
  }

  /**
   * Sends a task to the child and returns its reply. Returns undefined if the job's timeout passes
   * first, and rejects if the child dies.
   */
  async render(task: Task): Promise<ChildReply | undefined> {
    this.log = "";
    void this.send(task);
    return (await this.nextMessage(task.job.timeout)) as ChildReply | undefined;
  }

  /**
   * Unrefs an idle child so that it does not keep the program running, and refs a busy one again.
   * The child ends itself when its parent exits.
   */
  setIdle(isIdle: boolean): void {
    // In Bun, the IPC channel has no `ref` or `unref`.
    for (const handle of [this.process, this.process.channel])
      handle?.[isIdle ? "unref" : "ref"]?.();
  }

  /**
   * Kills the child and its process group, which includes any ffmpeg that the child has started.
   */
  kill(): Promise<unknown> {
    const { pid } = this.process;
    return new Promise((resolve) => {
      this.process.once("exit", resolve);
      try {
        if (HAS_GROUPS && pid) process.kill(-pid, "SIGKILL");
      } catch {
        // Every process of the group has already ended.
      }
      if (!this.process.kill("SIGKILL")) resolve(undefined);
    });
  }

  private async send(task: Task): Promise<void> {
    const post = (request: ChildRequest) => new Promise((sent) => this.process.send(request, sent));
    const { bytes, ...job } = task.job;
    for (let start = 0; bytes && start < bytes.length && this.isAlive; start += PIECE_BYTES) {
      await post(bytes.subarray(start, start + PIECE_BYTES));
      await setImmediate();
    }
    await post({ task: { ...task, job }, hasBytes: bytes !== undefined });
  }

  private nextMessage(seconds: number): Promise<unknown> {
    let cancel: () => void;
    return new Promise((resolve, reject) => {
      cancel = awakeTimeout(() => resolve(undefined), seconds * 1000);
      this.process.once("message", resolve);
      this.onEnd = reject;
    }).finally(() => cancel());
  }
}
