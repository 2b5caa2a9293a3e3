import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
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
import { BackoffsRepository } from './backoffs.repository';
import type { Controller } from './controller.entity';
import { ControllersRepository, type ObservedFields } from './controllers.repository';
import {
  diskShortfall,
  type FleetSettings,
  fleetSettingsAfter,
  type FleetSettingsInput,
  withEtag,
} from './fleet-settings';
import { FleetSettingsRepository } from './fleet-settings.repository';
import { MaintenanceStatus } from './maintenance-status';

/** The longest that a change made on another instance goes unseen while Redis is unavailable. */
const CACHE_MS = 1000;

/** Gives the controllers, from a cache or (`read…`) from the database, a Jenkins client for each, and the fleet's settings. */
@Injectable()
export class FleetService implements OnApplicationShutdown {
  private readonly cache = new TtlCache<null, Map<number, Controller>>(CACHE_MS);
  private readonly clients = new Map<number, { revision: number; client: JenkinsClient }>();

  constructor(
    private readonly database: Database,
    private readonly controllers: ControllersRepository,
    private readonly backoffs: BackoffsRepository,
    private readonly storedSettings: FleetSettingsRepository,
    private readonly maintenance: MaintenanceStatus,
    private readonly events: EventCenter,
    private readonly secrets: Secrets,
    private readonly standby: Standby,
    private readonly tenants: TenantsService,
    private readonly names: NameLookup,
  ) {
    for (const name of ['controller.registered', 'controller.changed'] as const)
      events.on(name, () => this.cache.clear());
  }

  onApplicationShutdown(): void {
    for (const { client } of this.clients.values()) client.close();
  }

  async all(): Promise<Controller[]> {
    return [...(await this.cached()).values()];
  }

  async get(id: number): Promise<Controller | undefined> {
    return (await this.cached()).get(id);
  }

  /** In the order of their names. */
  async readAll(): Promise<Controller[]> {
    const [controllers, backoffs, { stopBelow, loadHook }, sharing, awaited] = await Promise.all([
      this.controllers.allByName(),
      this.backoffs.all(),
      this.settings(),
      this.sharingTenants(),
      this.maintenance.awaitedControllerIds(),
    ]);
    const backoffsOf = groupBy(backoffs, ({ controllerId }) => controllerId);
    for (const controller of controllers) {
      controller.backoffs = backoffsOf.get(controller.id) ?? [];
      controller.awaitsMaintenance = awaited.has(controller.id);
      controller.sharing = sharing;
      controller.fleetLoadsHook = loadHook;
      controller.diskFull = diskShortfall(controller.disk, stopBelow) > 0;
    }
    return controllers;
  }

  /** Throws a 404 if there is no such controller. */
  async readByName(name: string): Promise<Controller> {
    const controller = (await this.readAll()).find(({ nameKey }) => nameKey === jobNameKey(name));
    if (!controller) throw Problem.notFound(`controller "${name}"`);
    return controller;
  }

  /** Without the derived fields. */
  readById(id: number): Promise<Controller | null> {
    return this.controllers.findById(this.database, id);
  }

  /** The names of the tenants that share controllers. */
  async sharingTenants(sql?: Sql): Promise<ReadonlySet<string>> {
    return new Set((await this.tenants.sharing(sql)).map(({ name }) => name));
  }

  settings(): Promise<FleetSettings> {
    return this.storedSettings.read();
  }

  async saveSettings(input: FleetSettingsInput, precondition: Precondition): Promise<FleetSettings> {
    const saved = await this.database.transaction(async (tx) => {
      const before = await this.storedSettings.lock(tx);
      checkPrecondition(precondition, withEtag(before).etag, "The fleet's configuration");
      const settings = fleetSettingsAfter(input, before);
      await this.storedSettings.save(tx, settings);
      return settings;
    });
    this.announceChange(0);
    return saved;
  }

  client({ id, revision, url, username, secret, caCertificate, enrolled }: Controller): JenkinsClient {
    const known = this.clients.get(id);
    if (known && known.revision >= revision) return known.client;
    const beforePost = () => refuseOnStandby(this.standby);
    // Any build may have chosen the host name of a controller that enrolled, so its look-ups must not hold up others.
    const lookup = enrolled ? this.names.forSockets(`controller ${id}`) : undefined;
    // The old client is not closed: cutting off a trigger that is under way would leave its outcome unknown.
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

  /** Stores what the leader found out about the controller, if any of it is new. */
  async recordObserved(term: Term, controller: Controller, observed: ObservedFields): Promise<void> {
    const isStored = ([field, value]: [string, unknown]) =>
      JSON.stringify(value) === JSON.stringify(controller[field as keyof ObservedFields]);
    if (Object.entries(observed).every(isStored)) return;
    await term.transaction((tx) => this.controllers.updateIfRevision(tx, controller, observed));
    this.announceChange(controller.id);
  }

  /** Has every instance read the controllers again. The id is 0 if the change is not of one controller. */
  announceChange(controllerId: number): void {
    // Cleared first, so that no listener of the event reads the old state.
    this.cache.clear();
    this.events.emit('controller.changed', { controllerId });
  }

  private cached(): Promise<Map<number, Controller>> {
    return this.cache.get(null, async () => {
      const byId = new Map((await this.readAll()).map((controller) => [controller.id, controller]));
      // A removed controller's client is not closed, as a call may be under way. Its connections end by themselves.
      for (const id of this.clients.keys()) if (!byId.has(id)) this.clients.delete(id);
      return byId;
    });
  }
}
