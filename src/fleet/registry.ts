import { Injectable } from '@nestjs/common';
import { EventCenter } from '../events/event-center';
import type { Caller } from '../gateway/caller';
import { type NamePageQuery, pageOf } from '../gateway/paging';
import { hide, type Plan, planOf } from '../gateway/plan';
import { Problem } from '../gateway/problem';
import { jobNameKey } from '../jenkins/job-name';
import { Clock } from '../platform/clock';
import { Database } from '../platform/database';
import { Secrets } from '../platform/secrets';
import { isReferenced } from '../platform/sql';
import { Controller } from './controller.entity';
import { showController } from './controller-view';
import { type Findings, Fleet } from './fleet';
import type { ControllerBody, ControllerDto, ControllerPage } from './fleet.dto';
import { probe, type Probed } from './probe';

const secretFieldOf = ({ password }: ControllerBody) => (password ? 'password' : 'apiToken');

function checkNoTwin(all: Controller[], nameKey: string, url: string, probed: Probed): void {
  const session = 'observation' in probed ? probed.observation.session : undefined;
  const twin = all.find((other) => other.nameKey !== nameKey && (other.url === url || other.session === session));
  if (!twin) return;
  const message = `leads to the Jenkins that is registered as "${twin.name}"; change or remove that one`;
  throw Problem.field('url', message, 409, 'duplicate_controller');
}

/** What operators do to the fleet. */
@Injectable()
export class Registry {
  constructor(
    private readonly fleet: Fleet,
    private readonly database: Database,
    private readonly events: EventCenter,
    private readonly secrets: Secrets,
    private readonly clock: Clock,
  ) {}

  async list(caller: Caller, { limit, cursor }: NamePageQuery): Promise<ControllerPage> {
    const after = (await this.fleet.read()).filter(
      ({ nameKey }) => Buffer.compare(Buffer.from(nameKey), Buffer.from(cursor)) > 0,
    );
    return pageOf(
      after,
      limit,
      ({ nameKey }) => nameKey,
      (controller) => showController(controller, caller, this.clock.now()),
    );
  }

  async get(caller: Caller, name: string): Promise<ControllerDto> {
    return showController(await this.find(name), caller, this.clock.now());
  }

  async plan(name: string, body: ControllerBody): Promise<Plan> {
    const old = await this.database.manager.findOneBy(Controller, { nameKey: jobNameKey(name) });
    const given = this.accessFrom(body, old);
    const probed = await probe(given, secretFieldOf(body));
    checkNoTwin(await this.fleet.read(), jobNameKey(name), given.url, probed);
    const { secret, ...access } = given;
    const before = old && { ...old, apiToken: this.secrets.open(old.secret) };
    const { capabilities, tenants = old?.tenants } = body;
    return planOf(before, { ...access, apiToken: secret, capabilities, tenants }, { apiToken: hide });
  }

  async register(caller: Caller, name: string, body: ControllerBody): Promise<ControllerDto> {
    const nameKey = jobNameKey(name);
    const access = this.accessFrom(body, await this.database.manager.findOneBy(Controller, { nameKey }));
    const probed = await probe(access, secretFieldOf(body));
    const id = await this.database.transaction(async (tx) => {
      // Registrations take turns, so that two can't both add one Jenkins.
      await tx.rows('SELECT id FROM installation FOR UPDATE');
      const all = await tx.manager.find(Controller);
      const old = all.find((other) => other.nameKey === nameKey);
      checkNoTwin(all, nameKey, access.url, probed);
      if (old && old.url !== access.url && !caller.operator) {
        throw new Problem(
          403,
          'forbidden',
          `The name "${name}" belongs to a controller at another address, which an enrolment token can't replace.`,
        );
      }
      const { tenants = old?.tenants ?? null } = body;
      if (old && String(tenants) !== String(old.tenants) && !caller.operator)
        throw Problem.field('tenants', "can't be changed with an enrolment token; leave it out", 403, 'forbidden');
      const given = {
        ...access,
        secret: this.secrets.seal(access.secret),
        name,
        nameKey,
        capabilities: body.capabilities,
        tenants,
      };
      if (!old)
        return (
          await tx.manager.save(Controller, {
            ...given,
            ...this.firstFindings(probed),
            revision: 1,
            drained: false,
            createdAt: this.clock.now(),
          })
        ).id;
      // The monitor alone moves the state of a controller that may have builds.
      await tx.manager.update(
        Controller,
        { id: old.id },
        {
          ...given,
          revision: old.revision + 1,
          ...(old.state !== 'up' && {
            problem: 'away' in probed ? probed.away : 'it answers, and is being taken back',
          }),
          ...('plugins' in probed && { plugins: probed.plugins }),
        },
      );
      await tx.execute('DELETE FROM holds WHERE controllerId = ?', [old.id]);
      if (old.url !== access.url) await tx.execute('DELETE FROM workspaces WHERE controllerId = ?', [old.id]);
      return old.id;
    });
    this.fleet.changed(id);
    this.events.emit('controller.registered', { controllerId: id });
    return this.get(caller, name);
  }

  /** Resuming also lets a controller back in that was kept out. */
  async setDrained(caller: Caller, name: string, drained: boolean): Promise<ControllerDto> {
    const { id } = await this.find(name);
    await this.database.manager.update(Controller, { id }, { drained });
    if (!drained) await this.database.execute('DELETE FROM holds WHERE controllerId = ?', [id]);
    this.fleet.changed(id);
    return this.get(caller, name);
  }

  async remove(name: string): Promise<void> {
    const { id } = await this.find(name);
    await this.database.manager.delete(Controller, { id }).catch((error: unknown) => {
      if (!isReferenced(error)) throw error;
      throw new Problem(
        409,
        'in_use',
        `The controller "${name}" has builds. Drain it, and wait for them or cancel them.`,
      );
    });
    this.fleet.changed(id);
  }

  private accessFrom({ url, username, apiToken, password, caCertificate }: ControllerBody, old: Controller | null) {
    const secret = apiToken ?? password ?? (old?.url === url ? this.secrets.open(old.secret) : undefined);
    if (!secret) throw Problem.field('apiToken', "is required; make one on the Jenkins user's Security page");
    return { url, username, secret, caCertificate: caCertificate ?? null };
  }

  private firstFindings(probed: Probed): Findings {
    const common = { braked: false, otherLoad: 0 };
    if ('away' in probed)
      return { ...common, state: 'down', problem: probed.away, downSince: this.clock.now(), executors: 0 };
    const { session, version, executors, running, offline } = probed.observation;
    return {
      ...common,
      state: 'up',
      session,
      version,
      executors,
      otherLoad: running.length,
      paused: offline && `offline: ${offline}`,
      plugins: probed.plugins,
    };
  }

  private async find(name: string): Promise<Controller> {
    const controller = (await this.fleet.read()).find(({ nameKey }) => nameKey === jobNameKey(name));
    if (!controller) throw Problem.notFound(`controller "${name}"`);
    return controller;
  }
}
