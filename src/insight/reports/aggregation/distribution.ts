const MAX_EXACT_VALUES = 1000;

/**
 * A bucket holds the values that share their bit length and their first seven bits, so its middle is within 1% of each.
 */
function bucketOf(ms: number): number {
  const dropped = Math.max(0, 25 - Math.clz32(ms));
  return 64 * dropped + (ms >>> dropped);
}

function middleOf(bucket: number): number {
  const dropped = Math.max(0, (bucket >> 6) - 1);
  return (bucket - 64 * dropped + 0.5) * 2 ** dropped - 0.5;
}

const BUCKETS = bucketOf(2 ** 32 - 1) + 1;

const EMPTY = new Uint32Array();

/**
 * Collects durations in whole milliseconds, in bounded memory: exactly up to a thousand, and after that as a histogram.
 */
export class Distribution {
  count = 0;
  sum = 0;
  /** The exact values, in the first `count` places. Empty once there are buckets. */
  private values = EMPTY;
  private sortedAt = 0;
  private buckets = EMPTY;

  get approximate(): boolean {
    return this.count > MAX_EXACT_VALUES;
  }

  get mean(): number | null {
    return this.count > 0 ? this.sum / this.count : null;
  }

  add(ms: number): void {
    if (this.count === MAX_EXACT_VALUES) this.fillBuckets();
    if (this.count >= MAX_EXACT_VALUES) (this.buckets[bucketOf(ms)] as number)++;
    else {
      if (this.count === this.values.length) this.grow();
      this.values[this.count] = ms;
    }
    this.count++;
    this.sum += ms;
  }

  merge(other: Distribution): void {
    if (!other.approximate) {
      for (let index = 0; index < other.count; index++) this.add(other.values[index] as number);
      return;
    }
    if (!this.approximate) this.fillBuckets();
    for (let bucket = 0; bucket < BUCKETS; bucket++)
      (this.buckets[bucket] as number) += other.buckets[bucket] as number;
    this.count += other.count;
    this.sum += other.sum;
  }

  /** Interpolates between the two nearest values, as a spreadsheet's PERCENTILE does. */
  quantile(share: number): number | null {
    if (this.count === 0) return null;
    const rank = share * (this.count - 1);
    const below = this.at(Math.floor(rank));
    return below + (this.at(Math.ceil(rank)) - below) * (rank % 1);
  }

  private at(rank: number): number {
    if (this.approximate) {
      let [bucket, passed] = [0, this.buckets[0] as number];
      while (passed <= rank) passed += this.buckets[++bucket] as number;
      return middleOf(bucket);
    }
    if (this.sortedAt !== this.count) this.values.subarray(0, (this.sortedAt = this.count)).sort();
    return this.values[rank] as number;
  }

  private grow(): void {
    const values = new Uint32Array(Math.max(16, 4 * this.count));
    values.set(this.values);
    this.values = values;
  }

  private fillBuckets(): void {
    this.buckets = new Uint32Array(BUCKETS);
    for (let index = 0; index < this.count; index++) (this.buckets[bucketOf(this.values[index] as number)] as number)++;
    this.values = EMPTY;
  }
}
