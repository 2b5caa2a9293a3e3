export const STANDBY_STATES = [
  // The database was restored, and its instances watch whether the signs of life on the controllers change.
  'watching',
  // No controller could show whether they change.
  'unsure',
  // They changed: the database is a clone of a living one. Only an operator can end this state.
  'copy',
  // The database is in another place than its last leader knew, and may be a clone. This state is never stored.
  'moved',
] as const;
export type StandbyState = (typeof STANDBY_STATES)[number];
