import { serveQueue } from "../executors/queue/serve.ts";
import type { Settings } from "../options/settings.ts";
import { counted, printable, say } from "./terminal.ts";

/** Runs `thumbs worker` until the signal aborts, and returns the exit code. */
export async function workerCommand(settings: Settings, signal: AbortSignal): Promise<number> {
  let jobs = 0;
  const notify = (message: string): void => {
    if (!settings.quiet) say(printable(message));
  };
  await serveQueue(settings, signal, notify, (path, outcome) => {
    jobs++;
    if (outcome.kind === "failed")
      say(printable(`failed ${path}: ${outcome.error.message} [${outcome.error.code}]`));
    else if (settings.verbose) say(printable(`done ${path}`));
  });
  notify(`${counted(jobs, "job")} served.`);
  return 0;
}
