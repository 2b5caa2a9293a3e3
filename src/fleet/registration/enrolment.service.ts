import { Injectable } from '@nestjs/common';
import type { Caller } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { EnrolmentAdmissions } from '../../gateway/tenants/enrolment-admissions';
import { isSameProcess } from '../../jenkins/client/identity-calls';
import { JenkinsClient } from '../../jenkins/client/jenkins-client';
import type { JenkinsAccess } from '../../jenkins/client/jenkins-http';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { sha256 } from '../../platform/crypto/digest';
import { Clock } from '../../platform/database/clock';
import type { Transaction } from '../../platform/database/transaction';
import { NameLookup } from '../../platform/network/name-lookup';
import type { Controller } from '../controllers/controller.entity';
import type { ControllerBody, EnrolBody } from '../controllers/controllers.dto';
import { ControllersRepository } from '../controllers/controllers.repository';
import { DrainsService } from '../controllers/drains.service';
import { FleetService } from '../controllers/fleet.service';
import { apiTokenRequired, ControllerRegistry, secretFieldOf } from './controller-registry';
import { probeController } from './probe-controller';

const SESSION_TIMEOUT_MS = 2000;
/** A limit is needed as any build could add controllers that await approval, and each is polled and has an alert. */
const MAX_UNAPPROVED = 100;

type EnrolmentRequest = ControllerBody & Partial<Pick<EnrolBody, 'key' | 'session' | 'executors'>>;

/** A Jenkins whose hook is calling, as the hook describes it. */
interface CallingJenkins {
  access: JenkinsAccess;
  session?: string;
  hookKey: string;
}

/** Null unless the caller's address leads to its session. */
async function identityOf({ access }: CallingJenkins, session: string): Promise<string | null> {
  const client = new JenkinsClient(access);
  try {
    return await client.identity.of(session);
  } finally {
    client.close();
  }
}

const nameTaken = (name: string, why: string) =>
  new Problem(
    403,
    'forbidden',
    `The name "${name}" belongs to a controller ${why}, which an enrolment token can't replace.`,
  );

/**
 * Registrations with an enrolment token. To speak for a known controller, the caller shows its hook's key, or credentials
 * that work at its registered address. What an operator has set stays. A build can read all of these, so a new
 * controller or a new JENKINS_HOME needs one of the token's admissions or an operator, and a new address always needs an operator.
 */
@Injectable()
export class EnrolmentService {
  constructor(
    private readonly fleet: FleetService,
    private readonly controllers: ControllersRepository,
    private readonly controllerRegistry: ControllerRegistry,
    private readonly drains: DrainsService,
    private readonly enrolmentAdmissions: EnrolmentAdmissions,
    private readonly names: NameLookup,
    private readonly clock: Clock,
  ) {}

  /** Returns the controller's name. A hook on a Jenkins that is registered already gets that name, whichever it asks for. */
  async enrol(caller: Caller, wanted: string, body: EnrolmentRequest): Promise<string> {
    const { url, username, key, session, tenants, capabilities: reported } = body;
    const secret = body.apiToken ?? body.password;
    if (!secret) throw apiTokenRequired();
    const all = await this.fleet.readAll();
    const hookKey = key && sha256(key);
    const named = all.find(({ nameKey }) => nameKey === jobNameKey(wanted));
    // An address may have passed to another machine, so the address alone gives no caller the name of a controller that enrolled.
    const candidates =
      named?.hookKey === hookKey
        ? all.filter((it) => it === named)
        : all.filter((it) => it === named || !it.enrolled || it.hookKey === hookKey);
    const callersLookup = this.names.forSockets(`token ${caller.tokenId}`);
    const own = { url, username, secret, caCertificate: body.caCertificate ?? null, lookup: callersLookup };
    const sameJenkins = hookKey ? await this.findSameJenkins(candidates, { access: own, session, hookKey }) : undefined;
    const known = sameJenkins ?? named;
    const name = known?.name ?? wanted;
    const hasKey = known?.hookKey === hookKey;
    if (known && !hasKey && !sameJenkins && known.url !== url) throw nameTaken(name, 'at another address');
    if (known && tenants !== undefined && String(tenants) !== String(known.tenants))
      throw Problem.field('tenants', "can't be changed with an enrolment token; leave it out", 403, 'forbidden');
    if (body.loadHook !== undefined && body.loadHook !== (known?.loadHook ?? true))
      throw Problem.field('loadHook', "can't be changed with an enrolment token; leave it out", 403, 'forbidden');

    const elsewhere = known && known.url !== url;
    // A clone of the controller's JENKINS_HOME has its key too.
    if (elsewhere && known.state === 'up' && !sameJenkins)
      throw nameTaken(name, 'that still answers at another address');
    const proposedUrl = elsewhere && known.enrolled && hasKey && !known.pod ? url : null;
    if (known && proposedUrl && !sameJenkins) {
      await this.controllerRegistry.proposeUrl(known, url);
      throw new Problem(403, 'not_approved', `The move of "${name}" to ${url} awaits an operator's approval.`);
    }
    const caCertificate = body.caCertificate ?? known?.caCertificate ?? null;
    const access = { url: known?.url ?? url, username, secret, caCertificate };
    const lookup = known && !known.enrolled ? undefined : callersLookup;
    const probed = await probeController({ ...access, lookup }, secretFieldOf(body), this.clock.now());
    if (known && !hasKey && 'unreachable' in probed)
      throw nameTaken(name, `that can't be asked now (${probed.unreachable})`);

    const { requireApproval } = await this.fleet.settings();
    await this.controllerRegistry.store(name, probed, async (old, tx) => {
      if (old?.id !== known?.id || old?.revision !== known?.revision)
        throw new Problem(409, 'conflict', `The controller "${name}" was changed meanwhile. Try again.`);
      const admitted = await this.enrolmentAdmissions.take(tx, caller, hookKey ?? sha256(access.url));
      // A token admits only shared controllers. Giving a controller to particular tenants takes an operator.
      const approved = admitted && !requireApproval && !(old?.tenants ?? tenants);
      if (!old) {
        if (!admitted) await this.checkRoomToWait(tx);
        return { access, reported, hookKey, tenants, enrolled: true, approved, executors: body.executors ?? 0 };
      }
      if (!old.enrolled) return { reported, hookKey };
      // An approval was for the Jenkins that had the key, and whose certificate that authority signed.
      const replaced = (old.hookKey !== null && !hasKey && !approved) || caCertificate !== old.caCertificate;
      return { access, reported, hookKey, proposedUrl, ...(replaced && { approved: false }) };
    });
    return name;
  }

  /** Only an operator who names the new address moves the controller, so a script that approves by name never does. */
  async approve(name: string, url?: string): Promise<void> {
    if (url && url !== (await this.fleet.readByName(name)).url)
      await this.controllerRegistry.moveToProposedUrl(name, url);
    await this.drains.approve(name);
  }

  private async checkRoomToWait(tx: Transaction): Promise<void> {
    if ((await this.controllers.countUnapproved(tx)) < MAX_UNAPPROVED) return;
    const detail = `The token admits no more controllers, and ${MAX_UNAPPROVED} await approval already. An operator must approve or remove some.`;
    throw new Problem(409, 'too_many_waiting', detail);
  }

  /**
   * The controller under which the calling Jenkins is registered already, if any. A hook calls as soon as Jenkins has started,
   * before a poll has seen its new session, so each controller that it could be is asked for its session.
   */
  private async findSameJenkins(all: Controller[], caller: CallingJenkins): Promise<Controller | undefined> {
    const seen =
      all.find(({ url }) => url === caller.access.url) ??
      (await this.findCaller(
        all.filter(({ session }) => session === caller.session),
        caller,
      ));
    if (seen) return seen;
    const candidates = all.filter(({ hookKey }) => hookKey === null || hookKey === caller.hookKey);
    const sessions = await Promise.all(candidates.map((it) => this.sessionOf(it)));
    const withCallersSession = candidates.filter((_, index) => sessions[index] === caller.session);
    return (
      (await this.findCaller(withCallersSession, caller)) ??
      // An operator's address may lead through a proxy that has yet to notice the start.
      candidates.find(({ hookKey, enrolled }, index) => hookKey && !enrolled && !sessions[index])
    );
  }

  /** Of controllers that have the caller's session, the one that is the caller, and not a Jenkins that started with it. */
  private async findCaller(controllers: Controller[], caller: CallingJenkins): Promise<Controller | undefined> {
    const { session } = caller;
    if (!session || controllers.length === 0) return undefined;
    // Asked first, so that no request goes to an address that a known controller has only proposed.
    const withKey = controllers.find(({ hookKey }) => hookKey === caller.hookKey);
    if (withKey) return withKey;
    const [identity, ...identities] = await Promise.all([
      identityOf(caller, session),
      ...controllers.map((it) => this.fleet.client(it).identity.of(session, it)),
    ]);
    return controllers.find((_, index) =>
      isSameProcess({ session, identity }, { session, identity: identities[index] ?? null }),
    );
  }

  private async sessionOf(controller: Controller): Promise<string | null> {
    try {
      return (await this.fleet.client(controller).controller.queue(SESSION_TIMEOUT_MS)).session ?? null;
    } catch (error) {
      if (error instanceof JenkinsError) return null;
      throw error;
    }
  }
}
