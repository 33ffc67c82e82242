import { endsRun, type Failure } from "../basics/errors.ts";
import type { Stamp } from "../basics/stamp.ts";
import type { RunEvent } from "../report/results.ts";

const versionOf = ({ bytes, ctime, inode }: Stamp): string => `${bytes} ${ctime} ${inode}`;

/**
 * With `--watch`, each pass goes over the whole folder again. This class remembers the earlier
 * passes, so that their failures are not retried and their results are not printed again.
 */
export class WatchMemory {
  hasPassed = false;
  private readonly broken = new Map<string, { version: string; failure: Failure }>();
  private troubles = new Map<string, string>();
  private total = 0;

  /**
   * Returns the earlier failure of a source that has not changed since. Such a source is not tried
   * again.
   */
  failureOf(source: string, stamp: Stamp): Failure | undefined {
    const known = this.broken.get(source);
    return known?.version === versionOf(stamp) ? known.failure : undefined;
  }

  noteFailure(source: string, stamp: Stamp, failure: Failure): void {
    // Do not remember a failure that can go away while the picture's file stays the same. For
    // example, a photo that a filter left out may get a new rating in its XMP sidecar.
    if (endsRun(failure) || ["UNREADABLE", "NOT_SELECTED"].includes(failure.code)) return;
    this.broken.set(source, { version: versionOf(stamp), failure });
  }

  /**
   * Filters the events of one pass over the folder. For the first pass, it yields every event. For
   * a later pass, it yields only newly rendered sources and new errors, and yields the summary only
   * if something changed.
   */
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
