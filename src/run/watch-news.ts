import type { RunEvent } from "../report/results.ts";

type Events = AsyncIterable<RunEvent>;

/** Each pass of a watch sees the whole folder. After the first, only what has changed is passed on. */
export function onlyNews(): (events: Events) => Events {
  let isFirst = true;
  let troubles = new Map<string, string>();
  let total = 0;
  return async function* (events) {
    const before = troubles;
    troubles = new Map();
    let hasNews = isFirst;
    for await (const event of events) {
      if (event.type === "summary") {
        hasNews ||= event.total !== total || Boolean(event.pruned?.length || event.errors);
        total = event.total;
        if (hasNews) yield event;
        continue;
      }
      if (event.error) troubles.set(event.source, event.error.message);
      const isNews = event.error
        ? before.get(event.source) !== event.error.message
        : event.status === "done";
      hasNews ||= isNews;
      if (isNews || isFirst) yield event;
    }
    isFirst = false;
  };
}
