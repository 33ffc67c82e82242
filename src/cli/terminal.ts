/**
 * Prints to the terminal. Callers pass file names through `printable`, so that a name cannot act as
 * an escape sequence.
 */
import { styleText } from "node:util";

/** Control characters, and the Unicode marks that reorder text or break a line. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

export const printable = (text: string): string =>
  text.replace(UNPRINTABLE, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const isInteractive = process.stderr.isTTY && process.env.TERM !== "dumb";

export const paint = (colour: "red" | "green" | "yellow" | "dim", text: string): string =>
  isInteractive && !process.env.NO_COLOR
    ? styleText(colour, text, { validateStream: false })
    : text;

// Write errors are ignored, so that the batch goes on when a reader such as `head` closes the pipe.
// The listener limit is lifted because each worker adds a listener, and Node would warn at ten.
for (const stream of [process.stdout, process.stderr])
  stream.setMaxListeners(0).on("error", () => {});

/** Prints a line on standard output. */
export const print = (line: string): void => void process.stdout.write(`${line}\n`);
/** Prints a line on standard error. */
export const say = (line: string): void => void process.stderr.write(`${line}\n`);

/**
 * Prints a value as one line of JSON, with control characters escaped. The escapes that `printable`
 * writes are valid JSON, so the line still parses to the same value.
 */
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
