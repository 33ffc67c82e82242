/** Runs ffmpeg as a child that cannot outlive the thread that started it. */
import { type ChildProcess, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { finished } from "node:stream/promises";

/**
 * A shell script that starts ffmpeg, and kills it when this process closes the pipe on the script's
 * file descriptor 3. The pipe closes even if this process gets SIGKILL. The script then kills its
 * whole process group, in case the ffmpeg command is a wrapper that started the real program.
 * Windows needs no script, as it ends a child with its parent.
 */
const WATCHDOG = `exec 4<&0
"$0" "$@" <&4 3<&- 4<&- &
exec <&- >&- 2>&- 4<&-
read line <&3
kill -9 $!; wait; kill -9 0`;
const HAS_SHELL = process.platform !== "win32" && existsSync("/bin/sh");
const MAX_LOG_LENGTH = 1 << 20;
const MAX_LINE_LENGTH = 256;

export class Ffmpeg {
  private log = "";
  private readonly logEnded: Promise<unknown>;
  private readonly child: ChildProcess;
  private readonly pipes: Socket[];
  private readonly exited: Promise<unknown>;
  private readonly chunks: AsyncIterator<Buffer>;
  private next: Promise<Buffer | undefined>;

  constructor(path: string, flags: string[]) {
    const args = ["-hide_banner", "-nostdin", "-nostats", ...flags];
    // FFREPORT is unset, because it would make ffmpeg write a log file. `detached` gives ffmpeg a
    // process group of its own, so that Ctrl-C does not reach it.
    const env = { ...process.env, FFREPORT: undefined, AV_LOG_FORCE_NOCOLOR: "1" };
    this.child = HAS_SHELL
      ? spawn("/bin/sh", ["-c", WATCHDOG, path, ...args], {
          env,
          detached: true,
          stdio: ["pipe", "pipe", "pipe", "pipe"],
        })
      : spawn(path, args, { env, windowsHide: true });
    this.exited = new Promise((resolve) => this.child.on("exit", resolve).on("error", resolve));
    // Pipe errors are ignored, because callers notice that the output ends early.
    this.pipes = (this.child.stdio as unknown as Socket[]).map((pipe) =>
      pipe.on("error", () => {}),
    );
    const [, stdout, stderr] = this.pipes;
    stderr.setEncoding("utf8").on("data", (text) => {
      if (this.log.length < MAX_LOG_LENGTH) this.log += text;
    });
    this.logEnded = finished(stderr, { writable: false }).catch(() => {});
    this.chunks = stdout[Symbol.asyncIterator]();
    this.next = this.pull();
  }

  get input(): Socket {
    return this.pipes[0];
  }

  /** Waits for ffmpeg to end, and returns its standard output and its log. */
  async toEnd(): Promise<{ output: Buffer; log: string }> {
    const chunks: Buffer[] = [];
    for (let chunk = await this.next; chunk; chunk = await this.pull()) chunks.push(chunk);
    await this.logEnded;
    return { output: Buffer.concat(chunks), log: this.log };
  }

  /** Fills `into` from ffmpeg's standard output. Returns false if the output ends first. */
  async read(into: Buffer): Promise<boolean> {
    for (let filled = 0; filled < into.length; ) {
      const chunk = await this.next;
      if (!chunk) return false;
      const count = chunk.copy(into, filled);
      filled += count;
      this.next = count < chunk.length ? Promise.resolve(chunk.subarray(count)) : this.pull();
    }
    return true;
  }

  /** Reads one short line from ffmpeg's standard output, without its line break. */
  async readLine(): Promise<string> {
    const byte = Buffer.alloc(1);
    let line = "";
    while (line.length < MAX_LINE_LENGTH && (await this.read(byte)) && byte[0] !== 10) line += byte;
    return line;
  }

  /**
   * Unrefs an idle process and its pipes so that they do not keep Node from exiting, and refs a
   * busy one again. The call is optional because some of Bun's pipes lack `ref` and `unref`.
   */
  setIdle(isIdle: boolean): void {
    for (const handle of [this.child, ...this.pipes]) handle[isIdle ? "unref" : "ref"]?.();
  }

  async stop(): Promise<void> {
    this.setIdle(false);
    for (const pipe of this.pipes) pipe.destroy();
    if (!HAS_SHELL) this.child.kill("SIGKILL");
    await this.exited;
  }

  private pull(): Promise<Buffer | undefined> {
    return this.chunks.next().then(
      ({ value }) => value,
      () => undefined,
    );
  }
}
