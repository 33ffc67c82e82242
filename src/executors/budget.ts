import { awakeTimeout } from "../basics/timer.ts";

/** Shares a fixed number of bytes of memory among tasks in the order that they ask for it. */
export class MemoryBudget {
  private free: number;
  private readonly waiting = new Set<{ amount: number; admit: () => void }>();

  constructor(private readonly total: number) {
    this.free = total;
  }

  /**
   * Waits until `wanted` bytes are free, and reserves them while `work` runs. Work that wants more
   * than the total runs alone. If the bytes do not become free within `waitMs`, `work` is not run,
   * and the result is undefined.
   */
  async spend<T>(wanted: number, work: () => Promise<T>, waitMs?: number): Promise<T | undefined> {
    const amount = Math.floor(Math.min(wanted, this.total));
    let cancelTimer: (() => void) | undefined;
    const isAdmitted = await new Promise<boolean>((resolve) => {
      const waiter = { amount, admit: () => resolve(true) };
      const giveUp = (): void => {
        this.waiting.delete(waiter);
        this.admitNext();
        resolve(false);
      };
      if (waitMs !== undefined) cancelTimer = awakeTimeout(giveUp, waitMs);
      this.waiting.add(waiter);
      this.admitNext();
    });
    cancelTimer?.();
    if (!isAdmitted) return undefined;
    try {
      return await work();
    } finally {
      this.free += amount;
      this.admitNext();
    }
  }

  private admitNext(): void {
    for (const waiter of this.waiting) {
      if (waiter.amount > this.free) return;
      this.waiting.delete(waiter);
      this.free -= waiter.amount;
      waiter.admit();
    }
  }
}
