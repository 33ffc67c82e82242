import { join } from "node:path";
import { reasonOf, systemCode, ThumbsError } from "../basics/errors.ts";
import { isFolder } from "../basics/files.ts";
import { STATE_FOLDER } from "../basics/paths.ts";
import { packageVersion } from "../basics/version.ts";
import type { Config } from "../options/schema.ts";
import { asFlag, badOption, inputsOf, type Settings, toSettings } from "../options/settings.ts";
import type { run } from "../run/run.ts";
import { COMMANDS, type CommandName } from "./commands.ts";
import { loadConfig, withFlags } from "./config.ts";
import { type Invocation, parseArguments } from "./flags.ts";
import { Reporter } from "./reporter.ts";
import { stopSignal } from "./signals.ts";
import { print, printable, say } from "./terminal.ts";

export async function main(args: string[]): Promise<void> {
  try {
    process.exitCode = await dispatch(args);
  } catch (error) {
    // A `BAD_INSTALL` message keeps its line breaks, because sharp's advice on installing it has
    // several lines.
    const lines =
      systemCode(error) === "BAD_INSTALL" ? reasonOf(error).split("\n") : [reasonOf(error)];
    say(`thumbs: ${lines.map(printable).join("\n")}`);
    process.exitCode = error instanceof ThumbsError ? 2 : 1;
  }
}

async function dispatch(args: string[]): Promise<number> {
  const { command, topic, flags, configFile }: Invocation =
    args[0] === "--get-yargs-completions"
      ? { command: "completion", flags: {} }
      : parseArguments(args);
  if (command === "version") print(packageVersion());
  else if (command === "help") print(await (await import("./help.ts")).helpText(topic));
  else if (command === "completion") await (await import("./help.ts")).complete(args);
  else {
    const site = command === "html" ? await import("../site/rewrite.ts") : undefined;
    const given = withFlags(await loadConfig(configFile, flags, command === "html"), flags);
    const all = { ...site?.SITE_DEFAULTS, ...given };
    const fromFile = new Set(Object.keys(all).filter((key) => !(key in flags)));
    const context = { command: command === "crawl" ? undefined : command, fromFile };
    const settings = toSettings(all, asFlag, context);
    const missing = missingArgument(command, site ? flags : settings);
    if (missing) {
      const help = `thumbs ${command ? `${command} ` : ""}--help`;
      throw badOption(
        `${missing} is missing. Usage: ${COMMANDS[command ?? "$0"].usage}; see ${help}`,
      );
    }
    // With `--tar` or `--gallery`, make V8 collect garbage sooner. By default V8 lets the heap grow
    // to several times the live data. That takes too much memory when the input list has many rows
    // or the gallery has many pictures.
    if (settings.tar || settings.gallery)
      (await import("node:v8")).setFlagsFromString("--heap-growing-percent=25");
    const reporter = new Reporter(settings);
    warnOfStrayArgument(settings, reporter.notice);
    const signal = stopSignal(reporter.notice);
    let code: number;
    if (command === "bench")
      code = await (await import("./bench.ts")).benchCommand(settings, signal);
    else if (command === "worker")
      code = await (await import("./worker.ts")).workerCommand(settings, signal);
    else {
      const work = site?.rewriteSite ?? (await import("../run/run.ts")).run;
      code = await report(work, settings, reporter, signal);
    }
    return signal.aborted ? signal.reason : code;
  }
  return 0;
}

function missingArgument(
  command: CommandName | undefined,
  {
    input,
    output,
    crawl,
    fromList,
    queue,
  }: Pick<Config, "input" | "output" | "crawl" | "fromList" | "queue">,
): string | undefined {
  if (command === "worker") return queue ? undefined : "--queue";
  if (command === "html") return input ? undefined : "the site's folder";
  if (command === "crawl" && !crawl) return "the URL";
  if (!(input || crawl || fromList)) return "the input";
  return output || command === "bench" ? undefined : "the output";
}

/**
 * Warns if the last of several inputs is an earlier run's output folder, which suggests a stray
 * argument. For example, in `thumbs in out -s 400 800`, the stray 800 becomes the output, and `out`
 * a second input.
 */
function warnOfStrayArgument(settings: Settings, notify: (message: string) => void): void {
  const last = inputsOf(settings).slice(1).at(-1);
  if (!last || !isFolder(join(last, STATE_FOLDER))) return;
  notify(
    `${last} holds earlier outputs, but is read as an input here, because the last argument, ${settings.output}, is the output. Join a flag's values with commas, and quote text that has spaces.`,
  );
}

async function report(
  work: typeof run,
  settings: Settings,
  reporter: Reporter,
  signal: AbortSignal,
): Promise<number> {
  let isAnnounced = !settings.watch || settings.quiet;
  try {
    for await (const event of work(settings, {
      signal,
      showsDetails: settings.json,
      onStart: reporter.start,
      onProgress: reporter.advance,
      onNotice: reporter.notice,
      onPassOver: reporter.passOver,
    })) {
      reporter.take(event);
      if (event.type === "summary" && !isAnnounced)
        say("Watching for changes. Press Ctrl-C to stop.");
      isAnnounced ||= event.type === "summary";
    }
  } finally {
    reporter.stop();
  }
  return reporter.hasFailed ? 1 : 0;
}
