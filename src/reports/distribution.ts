const MOST_EXACT = 1000;
/** Each bucket is 2% wider than the one before, so its middle is within 1% of all that it holds. */
const GROWTH = 1.02;
const PER_LOG = 1 / Math.log(GROWTH);

const bucketOf = (ms: number) => (ms < 1 ? 0 : 1 + Math.floor(Math.log(ms) * PER_LOG));
const middleOf = (bucket: number) => (bucket === 0 ? 0 : GROWTH ** (bucket - 0.5));
const BUCKETS = bucketOf(2 ** 32) + 1;

/** Durations in whole milliseconds, in bounded memory: each of the first thousand, and after that a histogram. */
export class Distribution {
  count = 0;
  sum = 0;
  private values: number[] = [];
  private buckets?: Uint32Array;

  get approximate(): boolean {
    return this.count > MOST_EXACT;
  }

  get mean(): number | null {
    return this.count > 0 ? this.sum / this.count : null;
  }

  add(ms: number): void {
    this.count++;
    this.sum += ms;
    if (this.approximate) (this.histogram()[bucketOf(ms)] as number)++;
    else this.values.push(ms);
  }

  merge(other: Distribution): void {
    for (const ms of other.values) this.add(ms);
    if (!other.buckets) return;
    this.count += other.count;
    this.sum += other.sum;
    const buckets = this.histogram();
    other.buckets.forEach((count, bucket) => ((buckets[bucket] as number) += count));
  }

  /** Between two values it lies in proportion, as a spreadsheet's PERCENTILE does. */
  quantile(share: number): number | null {
    if (this.count === 0) return null;
    const rank = share * (this.count - 1);
    const sorted = Uint32Array.from(this.values).sort();
    const at = (index: number) => sorted[index] ?? this.estimateAt(index);
    const below = at(Math.floor(rank));
    return below + (at(Math.ceil(rank)) - below) * (rank % 1);
  }

  private estimateAt(index: number): number {
    let passed = 0;
    return middleOf(this.histogram().findIndex((count) => (passed += count) > index));
  }

  private histogram(): Uint32Array {
    if (!this.buckets) {
      this.buckets = new Uint32Array(BUCKETS);
      for (const ms of this.values.splice(0)) (this.buckets[bucketOf(ms)] as number)++;
    }
    return this.buckets;
  }
}
