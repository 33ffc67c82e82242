import { ROBOT_NAME } from "./fetcher.ts";

const OPT_OUTS = ["noai", "noimageai"];
/** Any other word before a colon names the robot that the rest of the line is for. */
const DIRECTIVE_WITH_VALUE = /^(max-[\w-]+|unavailable_after)$/;

/** The directive, among the lines of `X-Robots-Tag`, that asks us not to train on a picture. */
export function optOutIn(lines: string | string[] = []): string | undefined {
  for (const line of [lines].flat()) {
    let isForUs = true;
    for (const item of line.toLowerCase().split(/[,;]/)) {
      const [, label, directives] = /^\s*(?:([a-z*][\w.-]*)\s*:)?(.*)$/s.exec(item) ?? [];
      if (label && !DIRECTIVE_WITH_VALUE.test(label)) isForUs = [ROBOT_NAME, "*"].includes(label);
      const found = directives.split(/\s+/).find((word) => OPT_OUTS.includes(word));
      if (found && isForUs) return found;
    }
  }
  return undefined;
}
