import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { hide, type Plan, planOf } from '../../gateway/http/plan';
import { checkPrecondition, type Precondition } from '../../gateway/http/precondition';
import { Problem } from '../../gateway/http/problem';
import { TenantsService } from '../../gateway/tenants/tenants.service';
import { slotsHeldBy } from '../../jenkins/client/controller-calls';
import { isSameProcess } from '../../jenkins/client/identity-calls';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import type { JenkinsAccess } from '../../jenkins/client/jenkins-http';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { Secrets } from '../../platform/crypto/secrets';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { isReferenced } from '../../platform/database/database-errors';
import { lockConfiguration } from '../../platform/database/locks';
import type { Transaction } from '../../platform/database/transaction';
import { mergeCapabilities } from '../capabilities/capabilities';
import { BackoffsRepository } from '../controllers/backoffs.repository';
import { controllerEtag } from '../controllers/controller-etag';
import type { Controller } from '../controllers/controller.entity';
import type { ControllerBody } from '../controllers/controllers.dto';
import { ControllersRepository, type ObservedFields } from '../controllers/controllers.repository';
import { FleetService } from '../controllers/fleet.service';
import { WorkspacesRepository } from '../controllers/workspaces.repository';
import { HookLoader } from '../hook/hook-loader';
import type { InstalledHook } from '../hook/hook-reports';
import { probeController, type ProbeResult } from './probe-controller';

const NO_CAPABILITIES = { labels: [], languages: [], tools: {} };
const OLD_ADDRESS_TIMEOUT_MS = 2000;

/** What a registration changes. Without `access`, the address and the credentials stay. */
export type RegistrationChanges = Partial<
  Pick<
    Controller,
    | 'name'
    | 'pool'
    | 'pod'
    | 'stated'
    | 'reported'
    | 'tenants'
    | 'enrolled'
    | 'hookKey'
    | 'loadHook'
    | 'approved'
    | 'executors'
    | 'proposedUrl'
  >
> & {
  access?: JenkinsAccess;
  /** Treats the controller as mended: its backoffs end, and its health is judged afresh. */
  fresh?: boolean;
};

export const secretFieldOf = ({ password }: { password?: string }): string => (password ? 'password' : 'apiToken');

/** Refuses a Jenkins that is already registered under another name. */
function checkNotDuplicate(all: Controller[], nameKey: string, url: string, probed: ProbeResult): void {
  const isProbed = (other: Controller) =>
    'observation' in probed && isSameProcess(other, { session: probed.observation.session, identity: probed.identity });
  const duplicate = all.find((other) => other.nameKey !== nameKey && (other.url === url || isProbed(other)));
  if (!duplicate) return;
  const message = `leads to the Jenkins that is registered as "${duplicate.name}"; change or remove that one`;
  throw Problem.field('url', message, 409, 'duplicate_controller');
}

/** Whether a Jenkins answers the client, and is not the one that was probed. */
async function isOtherJenkins(client: JenkinsClient, probed: ProbeResult): Promise<boolean> {
  const session = await client.controller.session(OLD_ADDRESS_TIMEOUT_MS).catch((error: unknown) => {
    if (!(error instanceof JenkinsError)) throw error;
  });
  if (!session) return false;
  const answering = { session, identity: await client.identity.of(session) };
  return (
    'unreachable' in probed ||
    !isSameProcess(answering, { session: probed.observation.session, identity: probed.identity })
  );
}

/** Adds controllers to the fleet, changes them and removes them. */
@Injectable()
export class ControllerRegistry {
  constructor(
    private readonly fleet: FleetService,
    private readonly database: Database,
    private readonly controllers: ControllersRepository,
    private readonly backoffs: BackoffsRepository,
    private readonly workspaces: WorkspacesRepository,
    private readonly hook: HookLoader,
    private readonly events: EventCenter,
    private readonly secrets: Secrets,
    private readonly clock: Clock,
    tenants: TenantsService,
  ) {
    tenants.onRemoval((tx, tenant) => this.dropTenant(tx, tenant));
  }

  async plan(name: string, body: ControllerBody): Promise<Plan> {
    const { old, access: given, probed } = await this.probe(name, body);
    checkNotDuplicate(await this.fleet.readAll(), jobNameKey(name), given.url, probed);
    const { secret, ...access } = given;
    const before = old && { ...old, capabilities: old.stated, apiToken: this.secrets.decrypt(old.secret) };
    const { capabilities, tenants = old?.tenants, loadHook = old?.loadHook } = body;
    return planOf(before, { ...access, apiToken: secret, capabilities, tenants, loadHook }, { apiToken: hide });
  }

  /** An operator's registration. */
  async register(name: string, body: ControllerBody, expected: Precondition): Promise<void> {
    const check = (old?: Controller | null) =>
      checkPrecondition(expected, old ? controllerEtag(old) : null, `The controller "${name}"`);
    // Also checked before the probe, so that a save with an outdated address is refused as outdated, and not for lacking a token.
    check(await this.controllers.findByName(name));
    const { old: before, access, probed } = await this.probe(name, body);
    // The fleet keeps one client for a controller, which is about to be that of the new address.
    const leftClient = before && before.url !== access.url && this.fleet.client(before);
    await this.store(name, probed, (old) => {
      check(old);
      return {
        name,
        access,
        stated: body.capabilities,
        tenants: body.tenants,
        loadHook: body.loadHook ?? old?.loadHook ?? true,
        fresh: true,
        proposedUrl: null,
        ...((body.apiToken ?? body.password) && { enrolled: false }),
        // The reported capabilities and the key belong to the Jenkins at the old address.
        ...(old && old.url !== access.url && { reported: null, hookKey: null }),
      };
    });
    if (leftClient && (await isOtherJenkins(leftClient, probed))) await this.hook.unloadFromRemoved(before, leftClient);
  }

  /** `decide` sees the controller as it stands while no other registration can change it. */
  async store(
    name: string,
    probed: ProbeResult,
    decide: (old: Controller | undefined, tx: Transaction) => RegistrationChanges | Promise<RegistrationChanges>,
  ): Promise<void> {
    const nameKey = jobNameKey(name);
    const id = await this.database.transaction(async (tx) => {
      // One registration at a time, so that two can't both add one Jenkins.
      await lockConfiguration(tx);
      const all = await this.controllers.allById(tx);
      const old = all.find((other) => other.nameKey === nameKey);
      const { access, fresh, ...changes } = await decide(old, tx);
      if (access) checkNotDuplicate(all, nameKey, access.url, probed);
      const { stated = old?.stated ?? NO_CAPABILITIES, reported = old?.reported ?? null } = changes;
      const given = {
        ...changes,
        ...(access && { ...access, secret: await this.secrets.encrypt(tx, access.secret) }),
        ...(changes.approved === false && { drained: true }),
        stated,
        capabilities: mergeCapabilities(stated, reported),
      };
      if (old) return this.update(tx, old, given, probed, fresh === true || this.isOtherAccess(old, access));
      const { approved = true } = changes;
      const first = {
        name,
        nameKey,
        revision: 1,
        enrolled: false,
        loadHook: true,
        approved,
        drained: !approved,
        executors: 0,
      };
      const row = { ...first, ...given, ...this.observedByProbe(probed), createdAt: this.clock.now() };
      return this.controllers.insert(tx, row);
    });
    this.fleet.announceChange(id);
    this.events.emit('controller.registered', { controllerId: id });
  }

  /** Notes where the controller's hook says that it is, for an operator to decide. */
  async proposeUrl({ id, revision, proposedUrl }: Controller, url: string): Promise<void> {
    if (url === proposedUrl) return;
    await this.controllers.updateIfRevision(this.database, { id, revision }, { proposedUrl: url });
    this.fleet.announceChange(id);
  }

  async recordInstalledHook({ id, revision }: Controller, installedHook: InstalledHook): Promise<void> {
    await this.controllers.updateIfRevision(this.database, { id, revision }, { installedHook });
    this.fleet.announceChange(id);
  }

  /** Moves the controller to the address that its hook proposed. Its JENKINS_HOME has moved with it, so its credentials and workspaces stay. */
  moveToProposedUrl(name: string, url: string): Promise<void> {
    return this.store(name, { unreachable: 'it was moved, and has yet to answer' }, (old) => {
      if (old?.proposedUrl !== url) {
        const reported = old?.proposedUrl ?? old?.url;
        throw Problem.field('url', `is not where "${name}" reports to be, which is ${reported}`, 409, 'other_address');
      }
      const { username, secret, caCertificate, hookKey } = old;
      return {
        access: { url, username, secret: this.secrets.decrypt(secret), caCertificate },
        hookKey,
        proposedUrl: null,
      };
    });
  }

  async remove(controller: Controller): Promise<void> {
    const { id, name } = controller;
    await this.controllers.delete(id).catch((error: unknown) => {
      if (!isReferenced(error)) throw error;
      throw new Problem(
        409,
        'in_use',
        `The controller "${name}" has builds. Drain it and wait for them, or have POST /api/v1/operations/remove do both.`,
      );
    });
    this.fleet.announceChange(id);
    await this.hook.unloadFromRemoved(controller);
  }

  /** A controller that named only this tenant then serves none. */
  private async dropTenant(tx: Transaction, tenant: string): Promise<void> {
    for (const { id, tenants } of await this.controllers.allById(tx))
      if (tenants?.includes(tenant))
        await this.controllers.setTenants(
          tx,
          id,
          tenants.filter((other) => other !== tenant),
        );
  }

  /** Leaves `state` alone: the controller may have builds, so only the health polling may change that. */
  private async update(
    tx: Transaction,
    old: Controller,
    given: Partial<Controller>,
    probed: ProbeResult,
    fresh: boolean,
  ): Promise<number> {
    const { id } = old;
    const problem = 'unreachable' in probed ? probed.unreachable : 'it answers, and is being taken back';
    await this.controllers.update(tx, id, {
      ...given,
      ...(fresh && { revision: old.revision + 1, ...(old.state !== 'up' && { problem }) }),
      ...(given.url && 'plugins' in probed && { plugins: probed.plugins, ...probed.diskAndInventory }),
    });
    if (fresh) await this.backoffs.deleteOfController(tx, id);
    // The hook keeps its key in JENKINS_HOME, so another key means that the workspaces are gone.
    const sameHome = given.hookKey
      ? given.hookKey === (old.hookKey ?? given.hookKey)
      : (given.url ?? old.url) === old.url;
    if (!sameHome) await this.workspaces.deleteOfController(tx, id);
    return id;
  }

  private isOtherAccess(old: Controller, access?: JenkinsAccess): boolean {
    if (!access) return false;
    const { url, username, secret, caCertificate } = access;
    return (
      url !== old.url ||
      username !== old.username ||
      caCertificate !== old.caCertificate ||
      secret !== this.secrets.decrypt(old.secret)
    );
  }

  private async probe(name: string, body: ControllerBody) {
    const { url, username, apiToken, password, caCertificate = null } = body;
    const old = await this.controllers.findByName(name);
    const secret = apiToken ?? password ?? (old?.url === url ? this.secrets.decrypt(old.secret) : undefined);
    if (!secret) throw apiTokenRequired();
    const access = { url, username, secret, caCertificate };
    return { old, access, probed: await probeController(access, secretFieldOf(body), this.clock.now()) };
  }

  private observedByProbe(probed: ProbeResult): ObservedFields {
    const common = { rerunsSuspended: false, otherLoad: 0 };
    if ('unreachable' in probed)
      return { ...common, state: 'down', problem: probed.unreachable, downSince: this.clock.now() };
    const { session, version, executors, running, offline, labels } = probed.observation;
    return {
      ...common,
      state: 'up',
      session,
      identity: probed.identity,
      version,
      executors,
      otherLoad: running.reduce((sum, it) => sum + slotsHeldBy(it, labels.agents.length > 0), 0),
      paused: offline && `offline: ${offline}`,
      plugins: probed.plugins,
      ...probed.diskAndInventory,
    };
  }
}

export const apiTokenRequired = (): Problem =>
  Problem.field('apiToken', "is required; make one on the Jenkins user's Security page");
