/** The mechanisms that preload/break.mjs can break, and the violation that each break must cause. */
export const BREAKS = {
  fencing: 'two-leaders',
  marker: 'contradicted',
  outbox: 'missing-event',
  patience: 'two-holders',
  unlock: 'lock-left-over',
  takeover: 'child-doubled',
};
