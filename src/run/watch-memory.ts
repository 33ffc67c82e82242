import { endsRun, type Failure } from "../basics/errors.ts";
import type { Stamp } from "../basics/stamp.ts";
import type { RunEvent } from "../report/results.ts";

const versionOf = ({ bytes, ctime, inode }: Stamp): string => `${bytes} ${ctime} ${inode}`;

/** Each pass of a watch sees the whole folder. This keeps it from repeating the one before. */
export class WatchMemory {
  hasPassed = false;
  private readonly broken = new Map<string, { version: string; failure: Failure }>();
  private troubles = new Map<string, string>();
  private total = 0;

  /** A picture that could not be rendered is not tried again until it changes. */
  failureOf(source: string, stamp: Stamp): Failure | undefined {
    const known = this.broken.get(source);
    return known?.version === versionOf(stamp) ? known.failure : undefined;
  }

  noteFailure(source: string, stamp: Stamp, failure: Failure): void {
    if (endsRun(failure) || failure.code === "UNREADABLE") return;
    this.broken.set(source, { version: versionOf(stamp), failure });
  }

  /** After the first pass, only what has changed is passed on. */
  async *news(events: AsyncIterable<RunEvent>): AsyncGenerator<RunEvent> {
    const before = this.troubles;
    this.troubles = new Map();
    let hasNews = !this.hasPassed;
    for await (const event of events) {
      if (event.type === "summary") {
        hasNews ||= event.total !== this.total || Boolean(event.pruned?.length || event.errors);
        this.total = event.total;
        if (hasNews) yield event;
        continue;
      }
      if (event.error) this.troubles.set(event.source, event.error.message);
      const isNews = event.error
        ? before.get(event.source) !== event.error.message
        : event.status === "done";
      hasNews ||= isNews;
      if (isNews || !this.hasPassed) yield event;
    }
    this.hasPassed = true;
  }
}
