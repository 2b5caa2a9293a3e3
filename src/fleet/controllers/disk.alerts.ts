import { Injectable } from '@nestjs/common';
import type { AlertFinding } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { sizeText } from '../../platform/text/size-text';
import { quoted } from '../../platform/text/words';
import { FleetService } from './fleet.service';

/** Alerts on a controller that has too little free space to be given builds. */
@Injectable()
export class DiskAlerts {
  constructor(
    alerts: AlertEvaluator,
    private readonly fleet: FleetService,
  ) {
    alerts.register({
      kind: 'controller.disk_full',
      find: () => this.find(),
      allClear: ({ name }) => ({
        title: `The disk of controller ${quoted(name)} no longer keeps builds away`,
        detail: 'It has space again, or the mark was lowered, or the controller was removed.',
      }),
    });
  }

  private async find(): Promise<AlertFinding[]> {
    return (await this.fleet.all())
      .filter(({ diskFull }) => diskFull)
      .map(({ id, name, disk, inventory }) => ({
        subject: String(id),
        name,
        describe: async () => ({
          title: `The disk of controller ${quoted(name)} is nearly full`,
          detail:
            `It has ${sizeText(disk?.free ?? 0)} free, and gets no builds below ${(await this.fleet.settings()).stopBelow}. ` +
            (inventory
              ? 'Idle workspaces of our jobs are being removed.'
              : 'Nothing is removed, as the user may not use the script console.'),
          action:
            'If it lasts, artifacts that are in no store, or something else, fill the disk. Free some space there; the controller then gets builds again by itself.',
        }),
      }));
  }
}
