import { createHash } from 'node:crypto';

const MULTIPLIER = 0x5_de_ec_e6_6dn;

/**
 * The numbers that Jenkins gives a job's `H`s, in their order: `java.util.Random`, seeded with the two halves of the
 * MD5 of the job's full name. Each call of the returned function gives a whole number below `bound`.
 */
export function jobHashSequence(jobName: string): (bound: number) => number {
  const md5 = createHash('md5').update(jobName).digest();
  let state = BigInt.asUintN(48, md5.readBigUInt64BE(0) ^ md5.readBigUInt64BE(8) ^ MULTIPLIER);
  return (bound) => {
    for (;;) {
      state = BigInt.asUintN(48, state * MULTIPLIER + 11n);
      const drawn = Number(state >> 17n);
      if ((bound & (bound - 1)) === 0) return Math.floor((drawn * bound) / 2 ** 31);
      // Java draws again where the last, partial run of numbers would favour the low ones.
      if (drawn - (drawn % bound) + bound <= 2 ** 31) return drawn % bound;
    }
  };
}
