/** Shares out an amount, first come first served. */
export class Budget {
  private free: number;
  private readonly waiting: { amount: number; admit: () => void }[] = [];

  constructor(private readonly total: number) {
    this.free = total;
  }

  /** Work that wants more than the total runs alone. */
  async spend<T>(wanted: number, work: () => Promise<T>): Promise<T> {
    const amount = Math.floor(Math.min(wanted, this.total));
    await new Promise<void>((admit) => {
      this.waiting.push({ amount, admit });
      this.admitNext();
    });
    try {
      return await work();
    } finally {
      this.free += amount;
      this.admitNext();
    }
  }

  private admitNext(): void {
    while (this.waiting.length > 0 && this.waiting[0].amount <= this.free) {
      const [{ amount, admit }] = this.waiting.splice(0, 1);
      this.free -= amount;
      admit();
    }
  }
}
