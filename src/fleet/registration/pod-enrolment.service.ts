import { Injectable } from '@nestjs/common';
import type { Caller } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { EnrolmentAdmissions } from '../../gateway/tenants/enrolment-admissions';
import { sha256 } from '../../platform/crypto/digest';
import { Clock } from '../../platform/database/clock';
import { isParentMissing } from '../../platform/database/database-errors';
import type { Transaction } from '../../platform/database/transaction';
import { ControllerProvisioner } from '../controllers/controller-provisioner';
import type { EnrolBody } from '../controllers/controllers.dto';
import { ControllerRegistry, type RegistrationChanges } from './controller-registry';
import { probeController } from './probe-controller';

const forbidden = (detail: string) => new Problem(403, 'forbidden', detail);
const podHasLeft = (pod: string) => forbidden(`The pod "${pod}" has left its pool.`);

/** Registrations with the token that a pool gave one pod. The token is good for that pod alone, and needs no approval. */
@Injectable()
export class PodEnrolmentService {
  constructor(
    private readonly provisioner: ControllerProvisioner,
    private readonly controllerRegistry: ControllerRegistry,
    private readonly enrolmentAdmissions: EnrolmentAdmissions,
    private readonly clock: Clock,
  ) {}

  /** Returns the controller's name, which is the pool's choice. */
  async enrol(caller: Caller, pod: string, body: Omit<EnrolBody, 'name'>): Promise<string> {
    try {
      return await this.register(caller, pod, body);
    } catch (error) {
      if (error instanceof Problem) await this.provisioner.recordRefusal(pod, error.message);
      throw isParentMissing(error) ? podHasLeft(pod) : error;
    }
  }

  private async register(caller: Caller, pod: string, body: Omit<EnrolBody, 'name'>): Promise<string> {
    const registration = await this.provisioner.registrationOf(pod);
    if (!registration) throw podHasLeft(pod);
    const { url, username, apiToken: secret, key, executors, capabilities: reported } = body;
    const access = { url, username, secret, caCertificate: null };
    const probed = await probeController(access, 'apiToken', this.clock.now());
    await this.controllerRegistry.store(registration.name, probed, async (old, tx) => {
      // A container that was started again has a new JENKINS_HOME, and with that a new key.
      const fromHook = { access, reported, hookKey: sha256(key) };
      // The pod's builds could read its token, so once its controller has been removed, the token admits no other.
      if (!old && !(await this.enrolmentAdmissions.take(tx, caller, fromHook.hookKey))) throw podHasLeft(pod);
      if (!old) return { ...(await this.changesForNewPod(pod, tx)), ...fromHook, executors, enrolled: true };
      if (old.pod !== pod) throw forbidden(`The name "${old.name}" belongs to another controller.`);
      if (old.gone) throw podHasLeft(pod);
      if (old.url !== url) throw forbidden(`The pod "${pod}" has joined at another address.`);
      return fromHook;
    });
    return registration.name;
  }

  /** Reads the registration again, under the lock that a change of the pool takes. A pod of an earlier template may hold what was meant for other tenants. */
  private async changesForNewPod(pod: string, tx: Transaction): Promise<RegistrationChanges> {
    const registration = await this.provisioner.registrationOf(pod, tx);
    if (!registration) throw podHasLeft(pod);
    const { outdated, ...changes } = registration;
    if (outdated) throw forbidden(`The pool was changed after the pod "${pod}" was made, and replaces it.`);
    return changes;
  }
}
