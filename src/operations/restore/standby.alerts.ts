import { Injectable } from '@nestjs/common';
import { AlertRecorder } from '../../callbacks/alerts/alert-recorder';
import type { StandbyState } from './standby-state';
import { STANDBY_TEXTS } from './standby-texts';

const KIND = 'database.standby';
const ALL_CLEAR = {
  title: 'This reason for the standby has passed',
  detail: '"jsched standby get" shows how it stands.',
};

/** The alert of a standby. It is listed but never sent, as a clone's alert channels are those of the original. */
@Injectable()
export class StandbyAlert {
  constructor(private readonly recorder: AlertRecorder) {}

  show(state: StandbyState | null): Promise<void> {
    const opening = state && {
      subject: state,
      name: 'MySQL',
      title: 'The scheduler is on standby',
      detail: `It places, fires and sends nothing, as ${STANDBY_TEXTS[state].reason}.`,
      action: STANDBY_TEXTS[state].cure,
    };
    return this.recorder.setOpenAlertSilently(KIND, opening, ALL_CLEAR);
  }
}
