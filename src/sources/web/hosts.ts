/**
 * Schedules requests. A request first waits for its host's rate and connection limits, and only then
 * takes one of the `--connections` slots that all hosts share, so a slow host blocks no others.
 */
import pLimit, { type LimitFunction } from "p-limit";
import { Leases } from "./leases.ts";
import { Pace } from "./pace.ts";

const DEFAULT_RATE = 20;
/** The rate limits of at most this many idle hosts are remembered. */
const MAX_IDLE_HOSTS = 1024;
/**
 * The most that `throttledCount` reports. Callers start that many extra requests, and each takes a
 * few kilobytes while it waits, so this limit bounds their memory.
 */
const MAX_THROTTLED_REQUESTS = 5000;

export interface HostOptions {
  connections: number;
  hostConnections: number;
  /** Requests a second to each host, or 0 for no limit. */
  rate?: number;
  /** In seconds. */
  timeout: number;
}

interface Host {
  pace: Pace;
  connections: LimitFunction;
  /**
   * Lets only one of the host's requests at a time wait for a shared slot. If several waited, they
   * could all get slots at the same moment, and exceed the host's rate limit.
   */
  admissionLock: LimitFunction;
}

export class Hosts {
  private readonly hosts = new Leases<Host>(MAX_IDLE_HOSTS);
  private readonly slots: LimitFunction;
  /**
   * The hosts that still have requests pending, and that are paused or slowed down because they
   * were overloaded.
   */
  private readonly throttledHosts = new Set<Host>();

  constructor(
    private readonly options: HostOptions,
    private readonly signal: AbortSignal,
  ) {
    this.slots = pLimit(options.connections);
  }

  /** How many requests are waiting for a throttled host. */
  get throttledCount(): number {
    let count = 0;
    for (const { connections } of this.throttledHosts)
      count += connections.activeCount + connections.pendingCount;
    return Math.min(count, MAX_THROTTLED_REQUESTS);
  }

  /**
   * Limits a host's request rate, as robots.txt's Crawl-delay asks. The host is deliberately never
   * released from `hosts`, so that the limit is remembered for the whole run.
   */
  limitRate(url: URL, perSecond: number): void {
    this.take(url).pace.limitTo(perSecond);
  }

  async inTurn<T>(url: URL, request: (pace: Pace) => Promise<T>): Promise<T> {
    const host = this.take(url);
    const { pace, connections, admissionLock } = host;
    this.trackThrottling(host);
    try {
      return await connections(async () => {
        const freeSlot = await admissionLock(() => this.takeSlot(pace));
        return request(pace).finally(freeSlot);
      });
    } finally {
      this.trackThrottling(host, connections.activeCount + connections.pendingCount > 0);
      this.hosts.release(url.host);
    }
  }

  private trackThrottling(host: Host, isBusy = true): void {
    if (isBusy && host.pace.isThrottled) this.throttledHosts.add(host);
    else this.throttledHosts.delete(host);
  }

  /** Waits for the host's rate and a shared slot, and returns the function that frees the slot. */
  private async takeSlot(pace: Pace): Promise<() => void> {
    for (;;) {
      await pace.take(this.signal);
      const freeSlot = await new Promise<() => void>((entered) =>
        this.slots(() => new Promise<void>(entered)),
      );
      if (!pace.isPaused) return freeSlot;
      freeSlot();
    }
  }

  private take({ host }: URL): Host {
    const { rate = DEFAULT_RATE, timeout, connections, hostConnections } = this.options;
    return this.hosts.take(host, () => ({
      pace: new Pace(rate || Number.POSITIVE_INFINITY, timeout * 1000),
      connections: pLimit(Math.min(connections, hostConnections)),
      admissionLock: pLimit(1),
    }));
  }
}
