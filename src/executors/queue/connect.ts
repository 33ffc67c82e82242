import { isIP } from "node:net";
import type { Cluster, Redis, RedisOptions } from "ioredis";
import { reasonOf, systemCode, ThumbsError } from "../../basics/errors.ts";
import { checkPeerVersion, missingPeer } from "../../basics/optional-peer.ts";
import { awakeTimeout } from "../../basics/timer.ts";
import { badOption } from "../../options/settings.ts";

export interface Connection {
  bullmq: typeof import("bullmq");
  redis: Redis | Cluster;
  /** The options to pass to every BullMQ constructor. */
  options: { connection: Redis | Cluster; prefix: string };
  /** The server's host and port, for use in messages. It never includes the password. */
  address: string;
}

const RECONNECT_MS = 500;
const CONNECT_MS = 5000;

/**
 * Runs one step of connecting to Redis. If the step fails or hangs, this disconnects and throws.
 */
export async function atStart<T>(
  { redis, address }: Pick<Connection, "redis" | "address">,
  step: () => Promise<T>,
): Promise<T> {
  let cancelTimer = (): void => {};
  try {
    return await new Promise<T>((resolve, reject) => {
      cancelTimer = awakeTimeout(() => reject(new Error("no answer")), CONNECT_MS);
      redis.on("error", reject);
      step().then(resolve, reject);
    });
  } catch (error) {
    redis.disconnect();
    throw new ThumbsError(
      "QUEUE_UNAVAILABLE",
      `cannot use Redis at ${address}: ${reasonOf(error) || systemCode(error)}`,
    );
  } finally {
    cancelTimer();
  }
}

/**
 * Connects to Redis, and throws if it does not answer. A connection that is lost later is retried,
 * and `notify` is told of it.
 */
export async function connect(
  url: string,
  name: string,
  notify: (message: string) => void,
): Promise<Connection> {
  if (name.includes(":"))
    throw badOption(`--queue-name: expected a name without a colon, got ${name}`);
  checkPeerVersion("bullmq");
  checkPeerVersion("ioredis");
  const bullmq = await import("bullmq").catch(missingPeer("bullmq"));
  const ioredis = await import("ioredis").catch(missingPeer("ioredis"));
  const { host: address, hostname, protocol } = new URL(url);
  const isNamed = !isIP(hostname.replace(/^\[|\]$/g, ""));
  const redisOptions: RedisOptions = {
    maxRetriesPerRequest: null,
    // Node sends no TLS server name (SNI) unless it is given one, and hosted services route by it.
    ...(protocol === "rediss:" && { tls: isNamed ? { servername: hostname } : {} }),
  };
  // The default export is used, because ioredis 5.0 has no export called Redis.
  const Client = ioredis.default as unknown as typeof Redis;
  const node = new Client(url, {
    ...redisOptions,
    lazyConnect: true,
    retryStrategy: () => RECONNECT_MS,
  });
  const isCluster = await atStart({ redis: node, address }, async () => {
    await node.connect();
    return (await node.info()).includes("cluster_enabled:1");
  });

  let redis: Redis | Cluster = node;
  if (isCluster) {
    const { host, port, username, password } = node.options;
    node.disconnect();
    redis = new ioredis.Cluster([{ host, port }], {
      redisOptions: { ...redisOptions, username, password },
      lazyConnect: true,
      clusterRetryStrategy: () => RECONNECT_MS,
    });
    await atStart({ redis, address }, () => redis.connect());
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
  // In a cluster, BullMQ's scripts need all of a queue's keys in one hash slot. The braces in the
  // prefix make Redis put them there.
  const prefix = isCluster ? `bull:{${name}}` : "bull";
  return { bullmq, redis, options: { connection: redis, prefix }, address };
}
