import { Injectable } from '@nestjs/common';
import type { AlertFinding } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { TenantsService } from '../../gateway/tenants/tenants.service';
import { digest } from '../../platform/crypto/digest';
import { listed, quoted } from '../../platform/text/words';
import { ControllerProvisioner } from './controller-provisioner';
import { FleetService } from './fleet.service';

const MAX_NAMES = 20;

/** Alerts on a tenant that shares controllers with others only because it did before an upgrade. */
@Injectable()
export class SharingAlerts {
  constructor(
    alerts: AlertEvaluator,
    private readonly fleet: FleetService,
    private readonly provisioner: ControllerProvisioner,
    private readonly tenants: TenantsService,
  ) {
    alerts.register({
      kind: 'tenant.sharing',
      everyMs: 2000,
      find: () => this.find(),
      allClear: ({ name }) => ({
        title: `Tenant ${quoted(name)} no longer shares controllers unconfirmed`,
        detail: 'An operator has said whether it shares, or no controller is shared any more.',
      }),
    });
  }

  private async find(): Promise<AlertFinding[]> {
    const sharing = await this.tenants.sharing();
    const unconfirmed = sharing.filter(({ confirmed }) => !confirmed);
    if (unconfirmed.length === 0 || sharing.length < 2) return [];
    const pools = (await this.provisioner.potentialControllers()).map(({ controller }) => controller);
    const shared = [...(await this.fleet.all()), ...pools].filter(({ tenants }) => !tenants).map(({ name }) => name);
    if (shared.length === 0) return [];
    return unconfirmed.map(({ name }) => ({
      subject: digest(name),
      name,
      describe: () => {
        const others = sharing.map((other) => other.name).filter((other) => other !== name);
        return {
          title: `Tenant ${quoted(name)} shares controllers with other tenants`,
          detail: `It shares ${listed(shared, MAX_NAMES)} with ${listed(others, MAX_NAMES)}, and no operator has confirmed that. Each can read the others' jobs and secrets there.`,
          action:
            'If they trust each other, run "jsched tenants save NAME --shared yes". If not, give the tenant controllers of its own with "jsched controllers register CONTROLLER --tenants NAME", save it with --shared no, and change its secrets.',
        };
      },
    }));
  }
}
