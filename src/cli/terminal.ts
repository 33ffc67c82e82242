/** Everything that is printed passes through here, so that names stay text. */
import { styleText } from "node:util";

/** Controls, and the marks that reorder or break a line. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

export const printable = (text: string): string =>
  text.replace(UNPRINTABLE, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const isInteractive = process.stderr.isTTY && process.env.TERM !== "dumb";

export const paint = (colour: "red" | "green" | "yellow" | "dim", text: string): string =>
  isInteractive && !process.env.NO_COLOR
    ? styleText(colour, text, { validateStream: false })
    : text;

// A reader that has gone, as `head` does, is no reason to leave the batch half done.
// Each worker that has had a head start listens already, and past ten Node would warn of a leak.
for (const stream of [process.stdout, process.stderr])
  stream.setMaxListeners(0).on("error", () => {});

/** To stdout. */
export const print = (line: string): void => void process.stdout.write(`${line}\n`);
/** To stderr. */
export const say = (line: string): void => void process.stderr.write(`${line}\n`);

/** What `printable` escapes is escaped in JSON's own way, so the value is unchanged. */
export const printJson = (value: object): void => print(printable(JSON.stringify(value)));

export const counted = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? "" : "s"}`;

export function duration(seconds: number): string {
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 2 : 0)} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${Math.floor(seconds % 60)} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
