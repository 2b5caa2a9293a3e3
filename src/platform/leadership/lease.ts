export const LEASE_MS = 3000;

/** A monotonic time that threads can share. Each has its own origin for `performance.now()`. */
export class SharedDeadline {
  constructor(readonly memory = new BigInt64Array(new SharedArrayBuffer(8))) {}

  get leftMs(): number {
    return Number(Atomics.load(this.memory, 0) - process.hrtime.bigint()) / 1e6;
  }

  /** Moves the deadline, but never to an earlier time. `time` is by this thread's `performance.now()`. */
  extendTo(time: number): void {
    // The clocks are read in this order so that a pause between the two makes the deadline earlier, which is safe.
    const wanted = process.hrtime.bigint() + BigInt(Math.floor((time - performance.now()) * 1e6));
    for (let seen = Atomics.load(this.memory, 0); seen < wanted;)
      seen = Atomics.compareExchange(this.memory, 0, seen, wanted);
  }
}
