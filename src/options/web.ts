import { folder, type Option, off } from "./option.ts";
import { byteCount } from "./picture-values.ts";
import * as is from "./values.ts";

export const WEB_OPTIONS = {
  connections: {
    ...is.whole(1, 1024),
    default: 256,
    describe: "The most requests at once, over all hosts.",
  },
  hostConnections: {
    ...is.whole(1, 1024),
    default: 20,
    describe: "The most requests at once to one host.",
  },
  header: {
    ...is.many(is.header),
    default: [],
    secret: true,
    describe:
      "Send this header, written 'Name: value', to the origins that you named. It can be given several times.",
  },
  retries: {
    ...is.whole(0, 100),
    default: 3,
    describe: "How often to try again after a 429, a 5xx or a network fault.",
  },
  revalidate: {
    ...is.onOff,
    default: true,
    describe:
      "Ask the server whether a finished URL has changed. When this is off, a finished URL counts as up to date.",
  },
  takeOptedOut: {
    ...off,
    describe: "For shards: also take pictures whose X-Robots-Tag header says noai or noimageai.",
  },
  maxBytes: {
    ...byteCount,
    default: "200MB",
    describe: "Refuse a download that is larger than this, such as 10MB.",
  },
  allowHost: {
    ...is.many(is.host, true),
    describe: "Let a crawl fetch from this host too. It can be given several times.",
  },
  depth: {
    ...is.whole(0),
    default: 250,
    describe: "How many links deep a crawl goes from its first page.",
  },
  maxPages: { ...is.whole(1), default: 2000, describe: "The most pages that a crawl visits." },
  savePages: { ...folder, describe: "Save each crawled page's HTML in this folder." },
} satisfies Record<string, Option>;
