/** Each rule and the promise that it serves. docs/internals/chaos.md says what they mean. */
export const RULES = {
  'no-end': 1,
  'two-ends': 1,
  doubled: 1,
  contradicted: 1,
  'wrong-time': 1,
  'bad-refusal': 1,
  'hostile-500': 1,
  'hostile-stuck': 1,
  'triggered-twice': 2,
  'never-ran-twice': 2,
  'never-sent-twice': 2,
  'lost-without-cause': 2,
  'too-many-attempts': 2,
  'stale-not-aborted': 2,
  'serial-overlap': 2,
  'two-leaders': 2,
  'idle-slot': 3,
  overtaken: 3,
  'no-reason': 4,
  'wrong-reason': 4,
  'missing-event': 5,
  'out-of-order': 5,
  'event-changed': 5,
  'controller-unused': 6,
  'two-holders': 7,
  'lock-left-over': 7,
  'child-doubled': 7,
};

/** `subject` is a build, or words. */
export function violation(rule, subject, detail) {
  const name = typeof subject === 'string' ? subject : `build ${subject.id} (${subject.job}, ${subject.ref})`;
  return { rule, detail: `${name}: ${detail}` };
}

export const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
