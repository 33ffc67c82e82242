import type { Redis } from "ioredis";
import { reasonOf, systemCode, ThumbsError } from "../../basics/errors.ts";
import { badOption } from "../../options/settings.ts";

export interface Connection {
  bullmq: typeof import("bullmq");
  redis: Redis;
  /** For messages: the URL's host and port, never its password. */
  address: string;
}

const RECONNECT_MS = 500;
const CONNECT_MS = 5000;

/** Fails if Redis does not answer now. Once it has, a lost connection is retried, and `notify` told. */
export async function connect(
  url: string,
  name: string,
  notify: (message: string) => void,
): Promise<Connection> {
  if (name.includes(":"))
    throw badOption(`queue name: expected a name without a colon, got ${name}`);
  const [bullmq, ioredis] = await Promise.all([import("bullmq"), import("ioredis")]).catch(
    (error) => {
      if (!systemCode(error)?.endsWith("MODULE_NOT_FOUND")) throw error;
      throw new ThumbsError(
        "QUEUE_UNAVAILABLE",
        "--queue needs two more packages: npm install bullmq ioredis",
      );
    },
  );
  const address = new URL(url).host;
  const redis = new ioredis.Redis(url, {
    lazyConnect: true,
    maxRetriesPerRequest: null,
    retryStrategy: () => RECONNECT_MS,
  });
  let timer: NodeJS.Timeout | undefined;
  try {
    await new Promise((resolve, reject) => {
      timer = setTimeout(reject, CONNECT_MS, new Error("no answer"));
      redis.on("error", reject).connect().then(resolve, reject);
    });
  } catch (error) {
    redis.disconnect();
    throw new ThumbsError(
      "QUEUE_UNAVAILABLE",
      `cannot reach Redis at ${address}: ${reasonOf(error) || systemCode(error)}`,
    );
  } finally {
    clearTimeout(timer);
  }

  let isLost = false;
  redis.on("reconnecting", () => {
    if (!isLost) notify(`lost Redis at ${address}; trying again`);
    isLost = true;
  });
  redis.on("ready", () => {
    if (isLost) notify(`Redis at ${address} is back`);
    isLost = false;
  });
  return { bullmq, redis, address };
}
