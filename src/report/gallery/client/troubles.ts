import type { Trouble } from "../data.ts";
import { element } from "./dom.ts";
import { counted } from "./picture.ts";

/**
 * The list of failures is expanded at first only if it has at most this many entries. A longer list
 * would push the pictures off the screen.
 */
const MAX_OPEN = 5;

/** Returns a collapsible list of the files that have this status, with their reasons. */
export function troubleList(troubles: Trouble[], status: Trouble["status"]): HTMLElement[] {
  const own = troubles.filter((trouble) => trouble.status === status);
  if (own.length === 0) return [];
  const list = element("ul", {});
  const summary = element("summary", {}, `${counted(own.length, "file")} ${status}`);
  const open = status === "failed" && own.length <= MAX_OPEN;
  const details = element("details", { className: status, open }, summary, list);
  // There may be tens of thousands, so the list is filled only when it is opened.
  const fill = (): void => {
    if (list.hasChildNodes()) return;
    for (const { source, message } of own)
      list.append(element("li", {}, element("b", {}, source), ` ${message}`));
  };
  if (open) fill();
  details.ontoggle = fill;
  return [details];
}
