/**
 * A cache that counts the users of each value. A value is never discarded while it is in use. Of
 * the unused values, the `maxIdle` most recently released are kept.
 */
export class Leases<Value> {
  private readonly inUse = new Map<string, { value: Value; users: number }>();
  /** The values that nobody uses, in the order in which they were released. */
  private readonly idle = new Map<string, Value>();

  constructor(
    private readonly maxIdle: number,
    private readonly discard: (value: Value) => void = () => {},
  ) {}

  take(key: string, create: () => Value): Value {
    const lease = this.inUse.get(key) ?? { value: this.idle.get(key) ?? create(), users: 0 };
    this.idle.delete(key);
    this.inUse.set(key, lease);
    lease.users++;
    return lease.value;
  }

  release(key: string): void {
    const lease = this.inUse.get(key);
    if (!lease || --lease.users > 0) return;
    this.inUse.delete(key);
    this.idle.set(key, lease.value);
    if (this.idle.size <= this.maxIdle) return;
    const [[oldest, value]] = this.idle;
    this.idle.delete(oldest);
    this.discard(value);
  }

  discardAll(): void {
    for (const { value } of this.inUse.values()) this.discard(value);
    for (const value of this.idle.values()) this.discard(value);
    this.inUse.clear();
    this.idle.clear();
  }
}
