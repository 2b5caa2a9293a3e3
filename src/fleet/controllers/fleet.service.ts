import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { EventCenter } from '../../events/event-center';
import { checkPrecondition, type Precondition } from '../../gateway/http/precondition';
import { Problem } from '../../gateway/http/problem';
import { refuseOnStandby } from '../../gateway/http/refuse-on-standby';
import { TenantsService } from '../../gateway/tenants/tenants.service';
import { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { Secrets } from '../../platform/crypto/secrets';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import { Standby } from '../../platform/leadership/standby';
import type { Term } from '../../platform/leadership/term';
import { NameLookup } from '../../platform/network/name-lookup';
import { groupBy } from '../../platform/util/group-by';
import { TtlCache } from '../../platform/util/ttl-cache';
import type { Backoff } from './backoff.entity';
import { ControllerProvisioner, TemporaryProvisioner } from './controller-provisioner';
import { Controller } from './controller.entity';
import type { ObservedFields } from './controllers.repository';
import {
  diskShortfall,
  type FleetSettings,
  fleetSettingsAfter,
  type FleetSettingsInput,
  parseStoredFleetSettings,
  withEtag,
} from './fleet-settings';

/** The longest that a change made on another instance goes unseen while Redis is away. */
const CACHE_MS = 1000;

/** The controllers as they stand, and a client for each. */
@Injectable()
export class FleetService implements OnApplicationShutdown {
  private readonly cache = new TtlCache<null, Map<number, Controller>>(CACHE_MS);
  private readonly clients = new Map<number, { revision: number; client: JenkinsClient }>();

  constructor(
    private readonly database: Database,
    private readonly events: EventCenter,
    private readonly secrets: Secrets,
    private readonly standby: Standby,
    private readonly tenants: TenantsService,
    private readonly names: NameLookup,
    private readonly moduleRef: ModuleRef,
  ) {
    for (const name of ['controller.registered', 'controller.changed'] as const)
      events.on(name, () => this.cache.clear());
  }

  // OLD begin
  get nursery(): ControllerProvisioner {
    return this.moduleRef.get(ControllerProvisioner, { strict: false });
  }

  set nursery(target: ControllerProvisioner) {
    this.moduleRef.get(TemporaryProvisioner, { strict: false }).target = target;
  }
  // OLD end

  onApplicationShutdown(): void {
    for (const { client } of this.clients.values()) client.close();
  }

  async all(): Promise<Controller[]> {
    return [...(await this.byId()).values()];
  }

  async get(id: number): Promise<Controller | undefined> {
    return (await this.byId()).get(id);
  }

  /** Straight from the database, in the order of their names. */
  async readAll(): Promise<Controller[]> {
    const [controllers, holds, { stopBelow }, sharing, due] = await Promise.all([
      this.database.manager.find(Controller, { order: { nameKey: 'ASC' } }),
      this.database.rows<Backoff>('SELECT * FROM holds'),
      this.settings(),
      this.sharingTenants(),
      this.database.rows<{ controllerId: number }>(
        `SELECT s.controllerId FROM operations o STRAIGHT_JOIN operation_steps s ON s.operationId = o.id
         WHERE o.status = 'running' AND o.kind <> 'clean' AND s.phase = 'waiting'`,
      ),
    ]);
    const holdsOn = groupBy(holds, (hold) => hold.controllerId);
    for (const controller of controllers) {
      controller.backoffs = holdsOn.get(controller.id) ?? [];
      controller.awaitsMaintenance = due.some(({ controllerId }) => controllerId === controller.id);
      controller.sharing = sharing;
      controller.diskFull = diskShortfall(controller.disk, stopBelow) > 0;
    }
    return controllers;
  }

  /** Straight from the database. */
  async readByName(name: string): Promise<Controller> {
    const controller = (await this.readAll()).find(({ nameKey }) => nameKey === jobNameKey(name));
    if (!controller) throw Problem.notFound(`controller "${name}"`);
    return controller;
  }

  /** The names of the tenants that share. */
  async sharingTenants(sql?: Sql): Promise<ReadonlySet<string>> {
    return new Set((await this.tenants.sharing(sql)).map(({ name }) => name));
  }

  async settings(): Promise<FleetSettings> {
    const [row] = await this.database.rows<{ settings: string }>('SELECT settings FROM fleet_settings');
    return parseStoredFleetSettings(row?.settings);
  }

  async saveSettings(input: FleetSettingsInput, precondition: Precondition): Promise<FleetSettings> {
    const saved = await this.database.transaction(async (tx) => {
      const [row] = await tx.rows<{ settings: string }>('SELECT settings FROM fleet_settings FOR UPDATE');
      const before = parseStoredFleetSettings(row?.settings);
      checkPrecondition(precondition, withEtag(before).etag, "The fleet's configuration");
      const settings = fleetSettingsAfter(input, before);
      await tx.execute('UPDATE fleet_settings SET settings = ?', [JSON.stringify(settings)]);
      return settings;
    });
    this.announceChange(0);
    return saved;
  }

  client({ id, revision, url, username, secret, caCertificate, enrolled }: Controller): JenkinsClient {
    const known = this.clients.get(id);
    if (known && known.revision >= revision) return known.client;
    const beforePost = () => refuseOnStandby(this.standby);
    // Any build may have chosen the name of one that enrolled.
    const lookup = enrolled ? this.names.forSockets(`controller ${id}`) : undefined;
    // A trigger under way on the old client is left to finish: cutting it would make its fate unknown.
    const client = new JenkinsClient({
      url,
      username,
      secret: this.secrets.decrypt(secret),
      caCertificate,
      beforePost,
      lookup,
    });
    this.clients.set(id, { revision, client });
    return client;
  }

  /** Stores what the leader found out, if any of it is new. */
  async recordObserved(term: Term, controller: Controller, findings: ObservedFields): Promise<void> {
    const same = ([field, value]: [string, unknown]) =>
      JSON.stringify(value) === JSON.stringify(controller[field as keyof ObservedFields]);
    if (Object.entries(findings).every(same)) return;
    const { id, revision } = controller;
    await term.transaction((tx) => tx.manager.update(Controller, { id, revision }, findings));
    this.announceChange(id);
  }

  announceChange(controllerId: number): void {
    // First, so that no listener of the event reads the old state.
    this.cache.clear();
    this.events.emit('controller.changed', { controllerId });
  }

  private byId(): Promise<Map<number, Controller>> {
    return this.cache.get(null, async () => {
      const byId = new Map((await this.readAll()).map((controller) => [controller.id, controller]));
      // Not closed, as a call may be under way. Its connections end by themselves.
      for (const id of this.clients.keys()) if (!byId.has(id)) this.clients.delete(id);
      return byId;
    });
  }
}
