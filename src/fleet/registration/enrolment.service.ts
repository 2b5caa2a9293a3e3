import { Injectable } from '@nestjs/common';
import type { Caller } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { EnrolmentAdmissions } from '../../gateway/tenants/enrolment-admissions';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { sha256 } from '../../platform/crypto/digest';
import { Clock } from '../../platform/database/clock';
import type { Transaction } from '../../platform/database/transaction';
import { NameLookup } from '../../platform/network/name-lookup';
import { Controller } from '../controllers/controller.entity';
import type { ControllerBody, EnrolBody } from '../controllers/controllers.dto';
import { DrainsService } from '../controllers/drains.service';
import { FleetService } from '../controllers/fleet.service';
import { apiTokenRequired, ControllerRegistry, secretFieldOf } from './controller-registry';
import { probeController } from './probe-controller';

const ASK_MS = 2000;
/** Any build could add controllers that wait, and each is polled and has an alert. */
const MOST_WAITING = 100;

type EnrolmentRequest = ControllerBody & Partial<Pick<EnrolBody, 'key' | 'session' | 'executors'>>;

const taken = (name: string, why: string) =>
  new Problem(
    403,
    'forbidden',
    `The name "${name}" belongs to a controller ${why}, which an enrolment token can't replace.`,
  );

async function checkRoomToWait(tx: Transaction): Promise<void> {
  if ((await tx.manager.countBy(Controller, { approved: false })) < MOST_WAITING) return;
  const detail = `The token admits no more controllers, and ${MOST_WAITING} await approval already. An operator must approve or remove some.`;
  throw new Problem(409, 'too_many_waiting', detail);
}

/**
 * Registrations with an enrolment token. To speak for a known controller, the caller shows its hook's key, or credentials
 * that work at its registered address. What an operator has set stays. A build can read all of these, so a new
 * controller or a new home needs one of the token's admissions or an operator, and a new address always needs an operator.
 */
@Injectable()
export class EnrolmentService {
  constructor(
    private readonly fleet: FleetService,
    private readonly controllerRegistry: ControllerRegistry,
    private readonly drains: DrainsService,
    private readonly enrolmentAdmissions: EnrolmentAdmissions,
    private readonly names: NameLookup,
    private readonly clock: Clock,
  ) {}

  /** Returns the controller's name. A hook on a Jenkins that is registered already gets that entry, whatever it asks for. */
  async enrol(caller: Caller, wanted: string, body: EnrolmentRequest): Promise<string> {
    const { url, username, key, session, tenants, capabilities: reported } = body;
    const secret = body.apiToken ?? body.password;
    if (!secret) throw apiTokenRequired();
    const all = await this.fleet.readAll();
    const hookKey = key && sha256(key);
    const named = all.find(({ nameKey }) => nameKey === jobNameKey(wanted));
    // An address may have passed to another machine, so it alone gives nobody a name that a hook has chosen.
    const possible =
      named?.hookKey === hookKey
        ? all.filter((it) => it === named)
        : all.filter((it) => it === named || !it.enrolled || it.hookKey === hookKey);
    const twin = hookKey ? await this.twinOf(possible, { url, session, hookKey }) : undefined;
    const known = twin ?? named;
    const name = known?.name ?? wanted;
    const hasKey = known?.hookKey === hookKey;
    if (known && !hasKey && !twin && known.url !== url) throw taken(name, 'at another address');
    if (known && tenants !== undefined && String(tenants) !== String(known.tenants))
      throw Problem.field('tenants', "can't be changed with an enrolment token; leave it out", 403, 'forbidden');

    const elsewhere = known && known.url !== url;
    // A copy of its home has its key too.
    if (elsewhere && known.state === 'up' && !twin) throw taken(name, 'that still answers at another address');
    const proposedUrl = elsewhere && known.enrolled && hasKey && !known.pod ? url : null;
    if (known && proposedUrl && !twin) {
      await this.controllerRegistry.proposeUrl(known, url);
      throw new Problem(403, 'not_approved', `The move of "${name}" to ${url} awaits an operator's approval.`);
    }
    const caCertificate = body.caCertificate ?? known?.caCertificate ?? null;
    const access = { url: known?.url ?? url, username, secret, caCertificate };
    const lookup = known && !known.enrolled ? undefined : this.names.forSockets(`token ${caller.tokenId}`);
    const probed = await probeController({ ...access, lookup }, secretFieldOf(body), this.clock.now());
    if (known && !hasKey && 'away' in probed) throw taken(name, `that can't be asked now (${probed.away})`);

    const { requireApproval } = await this.fleet.settings();
    await this.controllerRegistry.store(name, probed, async (old, tx) => {
      if (old?.id !== known?.id || old?.revision !== known?.revision)
        throw new Problem(409, 'conflict', `The controller "${name}" was changed meanwhile. Try again.`);
      const admitted = await this.enrolmentAdmissions.take(tx, caller, hookKey ?? sha256(access.url));
      // An admission is to the controllers that tenants share. Only an operator gives one to particular tenants.
      const approved = admitted && !requireApproval && !(old?.tenants ?? tenants);
      if (!old) {
        if (!admitted) await checkRoomToWait(tx);
        return { access, reported, hookKey, tenants, enrolled: true, approved, executors: body.executors ?? 0 };
      }
      if (!old.enrolled) return { reported, hookKey };
      // An approval was for the Jenkins that had the key, and whose certificate that authority signed.
      const replaced = (old.hookKey !== null && !hasKey && !approved) || caCertificate !== old.caCertificate;
      return { access, reported, hookKey, proposedUrl, ...(replaced && { approved: false }) };
    });
    return name;
  }

  /** Only an operator who names the new address moves it, so a script that approves by name never does. */
  async approve(name: string, url?: string): Promise<void> {
    if (url && url !== (await this.fleet.readByName(name)).url)
      await this.controllerRegistry.moveToProposedUrl(name, url);
    await this.drains.approve(name);
  }

  /**
   * The entry of the very Jenkins that calls. A hook speaks as soon as Jenkins has started, before a poll has seen its
   * session, so the controllers that it could be are asked for theirs.
   */
  private async twinOf(all: Controller[], caller: { url: string; session?: string; hookKey: string }) {
    const seen = all.find(({ url, session }) => url === caller.url || session === caller.session);
    if (seen) return seen;
    const possible = all.filter(({ hookKey }) => hookKey === null || hookKey === caller.hookKey);
    const sessions = await Promise.all(possible.map((it) => this.sessionOf(it)));
    return (
      possible.find((_, index) => sessions[index] === caller.session) ??
      // An operator's address may lead through a proxy that has yet to notice the start.
      possible.find(({ hookKey, enrolled }, index) => hookKey && !enrolled && !sessions[index])
    );
  }

  private async sessionOf(controller: Controller): Promise<string | null> {
    try {
      return (await this.fleet.client(controller).controller.queue(ASK_MS)).session ?? null;
    } catch (error) {
      if (error instanceof JenkinsError) return null;
      throw error;
    }
  }
}
