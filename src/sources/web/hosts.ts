/** Whose turn it is. A request waits for its own host before it takes one of the shared slots. */
import pLimit, { type LimitFunction } from "p-limit";
import type { Settings } from "../../options/settings.ts";
import { Leases } from "./leases.ts";
import { Pace } from "./pace.ts";

const DEFAULT_RATE = 20;
/** A host's pace is forgotten once this many others have been used since. */
const MAX_IDLE_HOSTS = 1024;
/** Each waiting source takes a few kilobytes. */
const MAX_SET_ASIDE = 5000;

interface Host {
  pace: Pace;
  connections: LimitFunction;
  /** One at a time waits for a shared slot, so that a queue there cannot end in a burst. */
  door: LimitFunction;
}

export class Hosts {
  private readonly hosts = new Leases<Host>(MAX_IDLE_HOSTS);
  private readonly slots: LimitFunction;
  /** Those with requests in hand that have asked for a pause or a slower pace. */
  private readonly struggling = new Set<Host>();

  constructor(
    private readonly settings: Settings,
    private readonly signal: AbortSignal,
  ) {
    this.slots = pLimit(settings.connections);
  }

  /** How many requests are waiting for a host that struggles. */
  get setAside(): number {
    let count = 0;
    for (const { connections } of this.struggling)
      count += connections.activeCount + connections.pendingCount;
    return Math.min(count, MAX_SET_ASIDE);
  }

  /** For robots.txt's Crawl-delay. The host is never released, so it is never forgotten. */
  limitRate(url: URL, perSecond: number): void {
    this.take(url).pace.limitTo(perSecond);
  }

  async inTurn<T>(url: URL, request: (pace: Pace) => Promise<T>): Promise<T> {
    const host = this.take(url);
    const { pace, connections, door } = host;
    this.note(host);
    try {
      return await connections(async () => {
        const leave = await door(() => this.enter(pace));
        return request(pace).finally(leave);
      });
    } finally {
      this.note(host, connections.activeCount + connections.pendingCount > 0);
      this.hosts.release(url.host);
    }
  }

  private note(host: Host, isBusy = true): void {
    if (isBusy && host.pace.isHeldBack) this.struggling.add(host);
    else this.struggling.delete(host);
  }

  /** Gives the function that frees the slot. */
  private async enter(pace: Pace): Promise<() => void> {
    for (;;) {
      await pace.take(this.signal);
      const leave = await new Promise<() => void>((entered) =>
        this.slots(() => new Promise<void>(entered)),
      );
      if (!pace.isPaused) return leave;
      leave();
    }
  }

  private take({ host }: URL): Host {
    const { rate = DEFAULT_RATE, timeout, connections, hostConnections } = this.settings;
    return this.hosts.take(host, () => ({
      pace: new Pace(rate || Number.POSITIVE_INFINITY, timeout * 1000),
      connections: pLimit(Math.min(connections, hostConnections)),
      door: pLimit(1),
    }));
  }
}
