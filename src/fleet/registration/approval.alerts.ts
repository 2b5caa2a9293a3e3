import { Injectable } from '@nestjs/common';
import type { AlertFinding, AlertText } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { digest } from '../../platform/crypto/digest';
import { listed, oneLine, quoted } from '../../platform/text/words';
import type { Controller } from '../controllers/controller.entity';
import { FleetService } from '../controllers/fleet.service';

const ACTION =
  'If the address is yours, run "jsched controllers approve NAME --url ADDRESS". If not, a build or a person has used an enrolment token: remove the controller, and replace the token.';

function describe({ name, url, proposedUrl, tenants }: Controller): AlertText {
  if (proposedUrl) {
    return {
      title: `Controller ${quoted(name)} awaits approval of another address`,
      detail: `A caller with its hook's key says that it is at ${oneLine(proposedUrl)}. Until that is approved, it is reached only at ${oneLine(url)}.`,
      action: ACTION,
    };
  }
  return {
    title: `Controller ${quoted(name)} awaits approval`,
    detail: `It enrolled at ${oneLine(url)}, and gets no builds. Once approved, it is sent the builds and secrets of ${tenants ? listed(tenants, 20) || 'no tenant' : 'all tenants that share'}.`,
    action: ACTION,
  };
}

/** Alerts on a controller that enrolled, or reports another address, and waits for an operator. */
@Injectable()
export class ApprovalAlerts {
  constructor(
    alerts: AlertEvaluator,
    private readonly fleet: FleetService,
  ) {
    alerts.register({
      kind: 'controller.unapproved',
      find: () => this.find(),
      allClear: ({ name }) => ({
        title: `Controller ${quoted(name)} no longer awaits approval at that address`,
        detail: 'It was approved or removed, or reports another address.',
      }),
    });
  }

  private async find(): Promise<AlertFinding[]> {
    return (await this.fleet.all())
      .filter(({ approved, proposedUrl }) => !approved || proposedUrl)
      .map((controller) => ({
        subject: digest(controller.id, controller.proposedUrl ?? controller.url),
        name: controller.name,
        describe: () => describe(controller),
      }));
  }
}
