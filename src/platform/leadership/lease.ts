export const LEASE_MS = 3000;

const END = `UTC_TIMESTAMP(3) + INTERVAL ${LEASE_MS * 1000} MICROSECOND`;

/** A renewal that another has overtaken must not shorten the lease. One that ends still later is from another clock. */
export const EXTEND = `expiresAt = IF(expiresAt BETWEEN ${END} AND ${END} + INTERVAL ${LEASE_MS * 1000} MICROSECOND, expiresAt, ${END}),
  renewedAt = UTC_TIMESTAMP(3), renewals = renewals + 1`;

/** A lease that ends further ahead than any can was given by a clock that has since gone back, as in a failover. */
export const LAPSED = `(expiresAt <= UTC_TIMESTAMP(3) OR expiresAt > ${END} + INTERVAL 1 SECOND)`;

/** A monotonic time that threads can share. Each has its own origin for `performance.now()`. */
export class SharedDeadline {
  constructor(readonly memory = new BigInt64Array(new SharedArrayBuffer(8))) {}

  get leftMs(): number {
    return Number(Atomics.load(this.memory, 0) - process.hrtime.bigint()) / 1e6;
  }

  /** Only moves it later. `time` is by this thread's `performance.now()`. */
  extendTo(time: number): void {
    // The clocks are read in this order so that a pause between the two makes it earlier.
    const wanted = process.hrtime.bigint() + BigInt(Math.floor((time - performance.now()) * 1e6));
    for (let seen = Atomics.load(this.memory, 0); seen < wanted;)
      seen = Atomics.compareExchange(this.memory, 0, seen, wanted);
  }
}
