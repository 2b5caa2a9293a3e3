/** No controller has it. */
const UNKNOWN_LABEL = 'mainframe';

const LOCKING = ['team/migrate', 'team/restore'];
const LOCKS = ['staging', 'database', 'printer'];

/** The next build that the callers ask for, and what they do with it. */
export function drawRequest(random) {
  const job = random.weighted([
    [40, 'compile'],
    [22, 'publish'],
    [20, 'team/verify'],
    [15, 'team/release'],
    [0.7, 'deploy'],
    [2, 'limited'],
    [4, 'team/migrate'],
    [1.5, 'team/restore'],
    [3, 'team/ship'],
    [1.5, 'team/promote'],
  ]);
  const lock = LOCKING.includes(job) ? random.pick(LOCKS) : undefined;
  // These run one after another, so a long one would hold up the rest.
  const quick = job === 'deploy' || lock !== undefined;
  const milliseconds = random.weighted([
    [50, 0],
    [47, random.between(20, 400)],
    [quick ? 0 : 3, random.between(1000, 5000)],
  ]);
  const keyed = random.chance(0.6);
  return {
    job,
    lock,
    seconds: milliseconds / 1000,
    result: random.weighted([
      [7, 'SUCCESS'],
      [2, 'FAILURE'],
      [1, 'UNSTABLE'],
    ]),
    priority: quick ? 7 : random.pick([2, 5, 5, 5, 7]),
    label: random.weighted([
      [7, null],
      [2, 'docker'],
      [1, 'arm'],
      [job === 'limited' ? 4 : 0, UNKNOWN_LABEL],
    ]),
    keyed,
    sentTwice: keyed && random.chance(0.1),
    readAfterMs: random.chance(0.1) ? random.between(0, 3000) : null,
    cancelAfterMs: random.chance(milliseconds >= 1000 ? 0.25 : 0.015) ? random.between(0, 2000) : null,
  };
}
