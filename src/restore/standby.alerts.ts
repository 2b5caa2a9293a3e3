import { Injectable } from '@nestjs/common';
import { AlertStore } from '../alerts/alert-store';
import type { StandbyState } from './standby-record';
import { STANDBY_WORDS } from './standby-words';

const KIND = 'database.standby';
const ALL_CLEAR = {
  title: 'This reason for the standby has passed',
  detail: '"jsched standby get" shows how it stands.',
};

/** The alert of a standby. It is only listed: a copy's channels are those of the original. */
@Injectable()
export class StandbyAlert {
  constructor(private readonly store: AlertStore) {}

  show(state: StandbyState | null): Promise<void> {
    const opening = state && {
      subject: state,
      name: 'MySQL',
      title: 'The scheduler is on standby',
      detail: `It places, fires and sends nothing, as ${STANDBY_WORDS[state].reason}.`,
      action: STANDBY_WORDS[state].cure,
    };
    return this.store.listOnly(KIND, opening, ALL_CLEAR);
  }
}
