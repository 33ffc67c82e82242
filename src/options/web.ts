import { folder, type Option, off } from "./option.ts";
import { byteCount } from "./picture-values.ts";
import * as is from "./values.ts";

export const WEB_OPTIONS = {
  connections: { ...is.whole(1, 1024), default: 256, describe: "Requests at once, over all hosts" },
  hostConnections: { ...is.whole(1, 1024), default: 20, describe: "Requests at once to one host" },
  header: {
    ...is.many(is.header),
    default: [],
    secret: true,
    describe: "'Name: value', sent only to the origins you named; repeatable",
  },
  retries: {
    ...is.whole(0, 100),
    default: 3,
    describe: "Further tries after a 429, a 5xx or a network fault",
  },
  revalidate: {
    ...is.onOff,
    default: true,
    describe: "Ask whether a finished URL has changed; --no-revalidate takes it as fresh",
  },
  takeOptedOut: {
    ...off,
    describe: "With --tar, also take pictures whose X-Robots-Tag says noai or noimageai",
  },
  maxBytes: { ...byteCount, default: "200MB", describe: "Refuse larger downloads" },
  allowHost: {
    ...is.many(is.host, true),
    describe: "Another host that a crawl may fetch from; repeatable",
  },
  depth: {
    ...is.whole(0),
    default: 250,
    describe: "Links that a crawl follows from its first page",
  },
  maxPages: { ...is.whole(1), default: 2000, describe: "Pages that a crawl visits" },
  savePages: { ...folder, describe: "Store each crawled page's HTML in this folder" },
} satisfies Record<string, Option>;
