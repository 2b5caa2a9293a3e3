import { Injectable } from '@nestjs/common';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { diskShortfall } from '../../fleet/controllers/fleet-settings';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { AuditRepository } from '../../gateway/audit/audit.repository';
import { DEFAULT_TENANT } from '../../gateway/http/access';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { Settings } from '../../platform/config/settings';
import { digest } from '../../platform/crypto/digest';
import { Clock } from '../../platform/database/clock';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { DiskCleaner } from './disk-cleanup/disk-cleaner';
import { ExecutionFilter } from './disk-cleanup/execution-filter';
import { InventoryReader } from './inventory/inventory-reader';
import { cleanupDraft } from './operation-planner';
import { OperationsService } from './operations.service';

const SCHEDULER_ACTOR = 'the scheduler';
/** While a disk has enough space, old workspaces and executions are looked for only once in this many surveys. */
const SURVEYS_PER_SEARCH = 60;
const SURVEYS_AT_ONCE = 8;

interface SurveyState {
  session: string | null;
  askedAt: number;
  underWay: boolean;
  /** How many surveys remain until the next search for things to remove. */
  searchIn: number;
  /** A digest of what the last clean-up set out to remove. If the same is found again, it was spared, and another try can wait. */
  lastRemovals?: string;
}

/** The leader's loop that reads each controller's inventory and disk, and starts a clean-up if there is something to remove. */
@Injectable()
export class SurveyLoop {
  private readonly loop: Loop;
  /** By controller id. */
  private readonly surveys = new PerTerm(() => new Map<number, SurveyState>());

  constructor(
    loops: Loops,
    private readonly settings: Settings,
    private readonly fleet: FleetService,
    private readonly inventoryReader: InventoryReader,
    private readonly diskCleaner: DiskCleaner,
    private readonly filter: ExecutionFilter,
    private readonly operations: OperationsService,
    private readonly audit: AuditRepository,
    private readonly clock: Clock,
  ) {
    const everyMs = Math.min(1000, settings.env.JSCHED_SURVEY_MS);
    this.loop = loops.onLeader({ name: 'surveying', item: 'controller', everyMs }, (term) =>
      this.runOnce(this.surveys.of(term)),
    );
  }

  private async runOnce(surveys: Map<number, SurveyState>): Promise<void> {
    const everyMs = this.settings.env.JSCHED_SURVEY_MS;
    for (const controller of await this.fleet.all()) {
      const { id, state, session, disk } = controller;
      const askedAt = disk ? performance.now() - Math.max(0, this.clock.msSince(new Date(disk.at))) : -Infinity;
      const last = surveys.get(id) ?? { session, askedAt, underWay: false, searchIn: 0 };
      surveys.set(id, last);
      const due = session !== last.session || performance.now() - last.askedAt >= everyMs;
      if (state !== 'up' || !due || last.underWay) continue;
      if ([...surveys.values()].filter(({ underWay }) => underWay).length >= SURVEYS_AT_ONCE) return;
      Object.assign(last, { session, askedAt: performance.now(), underWay: true });
      void this.loop
        .start({ id: controller.name }, () => this.survey(controller, last))
        .finally(() => (last.underWay = false));
    }
  }

  private async survey(stale: Controller, last: SurveyState): Promise<void> {
    try {
      const controller = await this.inventoryReader.refresh(stale);
      if (!controller.inventory || !controller.approved || controller.maintenance) return;
      const { cleanBelow, stopBelow } = await this.fleet.settings();
      if (last.searchIn-- <= 0) Object.assign(last, { searchIn: SURVEYS_PER_SEARCH, lastRemovals: undefined });
      else if (![cleanBelow, stopBelow].some((mark) => diskShortfall(controller.disk, mark) > 0)) return;
      if (await this.isBeingCleaned(controller)) return;
      const candidates = await this.diskCleaner.findCandidates(controller);
      const removals = digest(candidates.removals, Math.round(Math.log2(controller.disk?.free ?? 0) * 10));
      if (removals === last.lastRemovals) return;
      if ((await this.filter.apply(controller, candidates)).removals.length > 0) await this.startCleanup(controller);
      last.lastRemovals = removals;
    } catch (error) {
      // Only the health polls judge whether a controller is up.
      if (!(error instanceof JenkinsError)) throw error;
    }
  }

  private async isBeingCleaned({ id }: Controller): Promise<boolean> {
    const running = await this.operations.list({ kind: 'clean', status: 'running' });
    return running.some(({ steps }) =>
      steps.some(({ controllerId, phase }) => controllerId === id && ['waiting', 'cleaning'].includes(phase)),
    );
  }

  private async startCleanup(controller: Controller): Promise<void> {
    const { id, createdAt: at } = await this.operations.create(cleanupDraft([controller], SCHEDULER_ACTOR));
    const what = { action: 'operation.clean', target: String(id), details: { controllers: [controller.name] } };
    await this.audit.insert([
      {
        at,
        tenant: DEFAULT_TENANT,
        actor: SCHEDULER_ACTOR,
        ...what,
        tokenId: null,
        requestId: '',
        address: '',
      },
    ]);
  }
}
