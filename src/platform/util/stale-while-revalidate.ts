/** A count of this many rows is costly. Its time is not the measure, so that a small count stays exact on a busy machine. */
export const COSTLY_ROWS = 10_000;
/** A costly value is kept for this many times as long as its load took, so loading fills about a tenth of the time. */
const KEPT_FOR = 10;
/** For this long after it expires, the value is still given out while the next is loaded. */
const GRACE_MS = 5000;

/** Loads one value at a time. A cheap value is always loaded anew for its caller, and a costly one is reused. */
export class StaleWhileRevalidate<Value> {
  private kept: { value: Value; until: number } | undefined;
  private loading: Promise<Value> | undefined;

  constructor(
    private readonly load: () => Promise<Value>,
    private readonly isCostly: (value: Value) => boolean,
    /** Takes over a load that no caller waits for. */
    private readonly detach: (refresh: Promise<unknown>) => void,
    private readonly now = () => performance.now(),
  ) {}

  async get(): Promise<Value> {
    // A load that is under way may have missed what the caller has just written.
    if (this.loading && !this.usable()) await this.loading;
    const kept = this.usable();
    if (!kept) return this.loading ?? this.refresh();
    if (this.now() >= kept.until && !this.loading) this.detach(this.refresh());
    return kept.value;
  }

  private usable() {
    return this.kept && this.now() < this.kept.until + GRACE_MS ? this.kept : undefined;
  }

  private refresh(): Promise<Value> {
    const began = this.now();
    this.loading = this.load()
      .then((value) => {
        const ended = this.now();
        this.kept = this.isCostly(value) ? { value, until: ended + (ended - began) * KEPT_FOR } : undefined;
        return value;
      })
      .finally(() => (this.loading = undefined));
    return this.loading;
  }
}
