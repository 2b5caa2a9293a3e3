import { Injectable } from '@nestjs/common';
import type { Caller } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { EnrolmentAdmissions } from '../../gateway/tenants/enrolment-admissions';
import { sha256 } from '../../platform/crypto/digest';
import { Clock } from '../../platform/database/clock';
import { isParentMissing } from '../../platform/database/database-errors';
import type { Transaction } from '../../platform/database/transaction';
import type { EnrolBody } from '../controllers/controllers.dto';
import { FleetService } from '../controllers/fleet.service';
import { ControllerRegistry, type RegistrationChanges } from './controller-registry';
import { probeController } from './probe-controller';

const forbidden = (detail: string) => new Problem(403, 'forbidden', detail);
const left = (pod: string) => forbidden(`The pod "${pod}" has left its pool.`);

/** Registrations with the token that a pool gave one pod. It speaks for that pod alone, and needs no approval. */
@Injectable()
export class PodEnrolmentService {
  constructor(
    private readonly fleet: FleetService,
    private readonly controllerRegistry: ControllerRegistry,
    private readonly enrolmentAdmissions: EnrolmentAdmissions,
    private readonly clock: Clock,
  ) {}

  /** Returns the controller's name, which is the pool's choice. */
  async enrol(caller: Caller, pod: string, body: Omit<EnrolBody, 'name'>): Promise<string> {
    try {
      return await this.register(caller, pod, body);
    } catch (error) {
      if (error instanceof Problem) await this.fleet.nursery.recordRefusal(pod, error.message);
      throw isParentMissing(error) ? left(pod) : error;
    }
  }

  private async register(caller: Caller, pod: string, body: Omit<EnrolBody, 'name'>): Promise<string> {
    const invitation = await this.fleet.nursery.registrationOf(pod);
    if (!invitation) throw left(pod);
    const { url, username, apiToken: secret, key, executors, capabilities: reported } = body;
    const access = { url, username, secret, caCertificate: null };
    const probed = await probeController(access, 'apiToken', this.clock.now());
    await this.controllerRegistry.store(invitation.name, probed, async (old, tx) => {
      // A container that was started again has a new home, and with that a new key.
      const told = { access, reported, hookKey: sha256(key) };
      // Once its controller has been removed, the token that its builds could read brings in no other.
      if (!old && !(await this.enrolmentAdmissions.take(tx, caller, told.hookKey))) throw left(pod);
      if (!old) return { ...(await this.entryOf(pod, tx)), ...told, executors, enrolled: true };
      if (old.pod !== pod) throw forbidden(`The name "${old.name}" belongs to another controller.`);
      if (old.gone) throw left(pod);
      if (old.url !== url) throw forbidden(`The pod "${pod}" has joined at another address.`);
      return told;
    });
    return invitation.name;
  }

  /** Read while the pool can't be changed. A pod of an earlier template may hold what was meant for other tenants. */
  private async entryOf(pod: string, tx: Transaction): Promise<RegistrationChanges> {
    const invitation = await this.fleet.nursery.registrationOf(pod, tx);
    if (!invitation) throw left(pod);
    const { outdated, ...entry } = invitation;
    if (outdated) throw forbidden(`The pool was changed after the pod "${pod}" was made, and replaces it.`);
    return entry;
  }
}
