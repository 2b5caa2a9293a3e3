/**
 * Where today's rows and answers rightly differ from a release's. Each pattern is tried on the whole path of a value that
 * differs, such as `table deliveries.3.tries` or `operator /api/v1/keys.body.instances.0.name`.
 */
export const DIFFERENCES: [where: RegExp, why: string][] = [
  [/^table key_holders\.|\/keys\.body\.instances\.0\.name$/, 'They name the instances that are running.'],
  [/^table leader_epoch\./, 'A migration that is not safe for older programs ends their leader’s term.'],
  [/^shop \S*\/audit.*\.address$/, "A tenant's admins are not shown where an operator called from."],
  [/\/keys\.body\.advice$/, 'It names the commands that change a data folder’s key.'],
  [/\/diff\?\S*\.body\.diff$/, 'It lists a job’s settings in the order of their names.'],
  [/\.etag$/, 'It is a digest, also of times that the test moves.'],
  [/^revoked .*\.requestId$/, 'Each request has its own.'],
];
