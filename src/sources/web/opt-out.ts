import { ROBOT_NAME } from "./fetcher.ts";

const OPT_OUTS = ["noai", "noimageai"];
/**
 * Matches the directives that are written as `name: value`. Any other word before a colon is the
 * name of the robot that the following directives are for.
 */
const DIRECTIVE_WITH_VALUE = /^(max-[\w-]+|unavailable_after)$/;

/** Returns `noai` or `noimageai` if an `X-Robots-Tag` header says that to thumbs or to all robots. */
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
