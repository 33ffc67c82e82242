/**
 * Tracks which of a queue's workers are alive. BullMQ's own way uses `CLIENT LIST`, which hosted
 * Redis services forbid.
 */
import type { Connection } from "./connect.ts";

export const HEARTBEAT_MS = 1000;
const SILENT_SECONDS = 10;

/**
 * The workers are kept in a sorted set, scored by the time of their last heartbeat. That time comes
 * from Redis, because the machines' clocks may differ.
 */
export class Roster {
  private readonly redis: Connection["redis"];
  private readonly key: string;

  constructor({ redis, options }: Connection, queueName: string) {
    this.redis = redis;
    this.key = `${options.prefix}:${queueName}:workers`;
  }

  async signIn(worker: string): Promise<void> {
    const now = await this.now();
    await this.redis.zremrangebyscore(this.key, "-inf", now - SILENT_SECONDS);
    await this.redis.zadd(this.key, now, worker);
  }

  async signOut(worker: string): Promise<void> {
    await this.redis.zrem(this.key, worker);
  }

  async count(): Promise<number> {
    return this.redis.zcount(this.key, (await this.now()) - SILENT_SECONDS, "+inf");
  }

  /** Throws if Redis would refuse a worker's heartbeat, as it does when full or read-only. */
  async probe(): Promise<void> {
    await this.redis.zadd(this.key, 0, "probe");
  }

  /** Returns the time on Redis's clock, in seconds since 1970. */
  async now(): Promise<number> {
    return Number((await this.redis.time())[0]);
  }
}
