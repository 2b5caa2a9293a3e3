import { Injectable } from '@nestjs/common';
import type { Caller } from '../../gateway/http/caller';
import { iso } from '../../gateway/http/fields';
import { type NamePageQuery, pageOf } from '../../gateway/http/paging';
import { TenantsRepository } from '../../gateway/tenants/tenants.repository';
import { Clock } from '../../platform/database/clock';
import { featuresOf } from '../hook/hook-features';
import { activeBackoff } from './backoffs.service';
import { controllerEtag } from './controller-etag';
import { nodeWarningsOf } from './controller-nodes';
import { ALL_JOBS, type Controller } from './controller.entity';
import type { ControllerDto, ControllerPage } from './controllers.dto';
import { FleetService } from './fleet.service';
import { OpenAttemptCounter } from './open-attempt-counter';

const PLUGINS_HIDDEN =
  "The user lacks the Overall/SystemRead permission, so the plugins can't be read. A job that needs a missing one is turned away only once it has been pushed.";
const NO_CONSOLE =
  "The script console is closed to the user, as without the Overall/Administer permission. So the hook isn't loaded, credentials and tool installations aren't checked, and the disk isn't cleaned.";
const NO_DISK = "The user lacks the Agent/Connect permission too, so the free space isn't watched.";

interface ViewContext {
  caller: Caller;
  now: Date;
  /** The number of open attempts, by controller id. */
  builds: Map<number, number>;
  /** The names of all tenants. */
  tenants: Set<string>;
}

function warningsOf(controller: Controller, context: ViewContext): string[] {
  const { version, plugins, inventory, disk, tenants } = controller;
  const unknown = (context.caller.operator && tenants?.filter((name) => !context.tenants.has(name))) || [];
  return [
    ...(version && !plugins ? [PLUGINS_HIDDEN] : []),
    ...(version && !inventory ? [NO_CONSOLE] : []),
    ...(version && !inventory && !disk ? [NO_DISK] : []),
    ...nodeWarningsOf(controller),
    ...unknown.map((name) => `It is kept for the tenant "${name}", which doesn't exist.`),
  ];
}

function show(controller: Controller, context: ViewContext): ControllerDto {
  const { name, url, username, caCertificate, capabilities, stated, reported, state, problem } = controller;
  const { drained, approved, drain, maintenance, otherLoad, disk, paused, version, plugins } = controller;
  const { caller, now, builds } = context;
  const backoff = activeBackoff(controller, ALL_JOBS, now);
  const tenants = controller.tenants?.filter((tenant) => caller.operator || tenant === caller.tenant) ?? null;
  return {
    name,
    url,
    proposedUrl: controller.proposedUrl,
    username,
    caCertificate,
    capabilities,
    stated,
    reported,
    hook: controller.hookKey !== null,
    loadHook: controller.loadHook,
    features: featuresOf(controller),
    pool: controller.pool,
    tenants,
    state,
    problem,
    downSince: iso(controller.downSince),
    drained,
    approved,
    drain,
    operation: maintenance && { id: maintenance.operationId, kind: maintenance.kind },
    builds: builds.get(controller.id) ?? 0,
    otherLoad,
    disk: disk && { ...disk, full: controller.diskFull },
    paused,
    keptOut: backoff ? { until: backoff.until.toISOString(), reason: backoff.reason } : null,
    slots: controller.executors,
    version,
    plugins,
    warnings: warningsOf(controller, context),
    createdAt: controller.createdAt.toISOString(),
    etag: controllerEtag({ ...controller, tenants }),
  };
}

/** The controllers as the API shows them. */
@Injectable()
export class ControllerViews {
  constructor(
    private readonly fleet: FleetService,
    private readonly openAttempts: OpenAttemptCounter,
    private readonly tenants: TenantsRepository,
    private readonly clock: Clock,
  ) {}

  async list(caller: Caller, { limit, cursor }: NamePageQuery): Promise<ControllerPage> {
    const after = (await this.fleet.readAll()).filter(
      ({ nameKey }) => Buffer.compare(Buffer.from(nameKey), Buffer.from(cursor)) > 0,
    );
    const context = await this.contextFor(caller);
    return pageOf(
      after,
      limit,
      ({ nameKey }) => nameKey,
      (controller) => show(controller, context),
    );
  }

  async get(caller: Caller, name: string): Promise<ControllerDto> {
    return show(await this.fleet.readByName(name), await this.contextFor(caller));
  }

  private async contextFor(caller: Caller): Promise<ViewContext> {
    const [builds, tenants] = await Promise.all([this.openAttempts.countByController(), this.tenants.findAll()]);
    return { caller, now: this.clock.now(), builds, tenants: new Set(tenants.map(({ name }) => name)) };
  }
}
