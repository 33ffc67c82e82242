/** `thumbs bench`: prints the timings as a table. */
import type { Settings } from "../options/settings.ts";
import { compare, type Timing } from "./compare.ts";
import { counted, paint, print, printJson, say } from "./terminal.ts";

const BAR_WIDTH = 18;

const nameOf = ({ workers }: Timing): string =>
  workers === 0 ? "serial" : counted(workers, "worker");

function printTable(timings: Timing[]): void {
  const fastest = Math.max(...timings.map(({ warmSpeedUp }) => warmSpeedUp));
  const row = ([name, ...figures]: string[]): string =>
    name.padEnd(11) + figures.map((one) => one.padStart(10)).join("");
  print(row(["", "whole run", "", "its start", "once warm"]));
  print(row(["", "seconds", "speed-up", "seconds", "images/s", "speed-up"]));
  for (const timing of timings) {
    const { seconds, speedUp, startSeconds, warmImagesPerSecond, warmSpeedUp } = timing;
    const figures = [
      seconds.toFixed(2),
      `${speedUp.toFixed(2)}x`,
      startSeconds.toFixed(2),
      warmImagesPerSecond.toFixed(1),
      `${warmSpeedUp.toFixed(2)}x`,
    ];
    const bar = "█".repeat(Math.max(1, Math.round((BAR_WIDTH * warmSpeedUp) / fastest)));
    print(`${row([nameOf(timing), ...figures])} ${bar}`);
  }
  print("The start is paid once in a run, so a large folder gets the warm speed-up.");
}

/** Runs `thumbs bench`, prints its timings, and returns the exit code. */
export async function benchCommand(settings: Settings, signal: AbortSignal): Promise<number> {
  const timings: Timing[] = [];
  for await (const timing of compare(settings, signal)) {
    timings.push(timing);
    if (settings.json) printJson(timing);
    else if (!settings.quiet) say(paint("dim", `timed ${nameOf(timing)}`));
  }
  if (timings.length === 0) return 1;
  if (!settings.json) printTable(timings);
  const [{ images, failed }] = timings;
  const odd = timings.filter(({ identical }) => !identical);
  if (odd.length > 0)
    say(paint("red", `Not the same bytes as the serial run: ${odd.map(nameOf).join(", ")}.`));
  else if (!settings.quiet) say(`${counted(images, "image")}; every run made identical bytes.`);
  if (failed > 0)
    say(paint("red", `${counted(failed, "image")} failed; a plain run gives the reasons.`));
  return odd.length > 0 || failed > 0 ? 1 : 0;
}
