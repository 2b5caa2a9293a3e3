import type { ImportDto } from '../import.dto';

export interface NotImported {
  name: string;
  /** `skipped`: the job is a scheduler's copy, and not an original. */
  verdict: 'refused' | 'skipped';
  reason: string;
}

/** What became of one job in an import. */
export type ImportOutcome = ImportDto | NotImported;

export const isImported = (outcome: ImportOutcome): outcome is ImportDto => 'action' in outcome;
