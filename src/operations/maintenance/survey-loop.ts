import { Injectable } from '@nestjs/common';
import { AuditEntry } from '../../gateway/audit/audit-entry.entity';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { diskShortfall } from '../../fleet/controllers/fleet-settings';
import { DEFAULT_TENANT } from '../../gateway/http/caller';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { digest } from '../../platform/crypto/digest';
import { Leadership } from '../../platform/leadership/leadership';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { Settings } from '../../platform/config/settings';
import { DiskCleaner } from './disk-cleanup/disk-cleaner';
import { ExecutionFilter } from './disk-cleanup/execution-filter';
import { OperationsService } from './operations.service';
import { cleanupDraft } from './operation-planner';
import { InventoryReader } from './inventory/inventory-reader';

const SCHEDULER_ACTOR = 'the scheduler';
/** With space enough, what is old is looked for once in this many surveys. */
const SURVEYS_PER_SEARCH = 60;
const SURVEYS_AT_ONCE = 8;

interface SurveyState {
  session: string | null;
  askedAt: number;
  underWay: boolean;
  searchIn: number;
  /** What the last clean-up was for. If the same is still there, it was spared, and trying again can wait. */
  tried?: string;
}

/** Surveys each controller in turn while this instance leads, and has its disk cleaned when there is something to remove. */
@Injectable()
export class SurveyLoop {
  private readonly loop: Loop;

  constructor(
    leadership: Leadership,
    loops: Loops,
    private readonly settings: Settings,
    private readonly fleet: FleetService,
    private readonly inventoryReader: InventoryReader,
    private readonly diskCleaner: DiskCleaner,
    private readonly filter: ExecutionFilter,
    private readonly operations: OperationsService,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {
    const rounds = leadership.perTerm(() => new Map<number, SurveyState>());
    const everyMs = Math.min(1000, settings.env.JSCHED_SURVEY_MS);
    this.loop = loops.onLeader({ name: 'surveying', item: 'controller', everyMs }, () => this.sweep(rounds()));
  }

  private async sweep(rounds = new Map<number, SurveyState>()): Promise<void> {
    const everyMs = this.settings.env.JSCHED_SURVEY_MS;
    for (const controller of await this.fleet.all()) {
      const { id, state, session, disk } = controller;
      const askedAt = disk ? performance.now() - Math.max(0, this.clock.msSince(new Date(disk.at))) : -Infinity;
      const round = rounds.get(id) ?? { session, askedAt, underWay: false, searchIn: 0 };
      rounds.set(id, round);
      const due = session !== round.session || performance.now() - round.askedAt >= everyMs;
      if (state !== 'up' || !due || round.underWay) continue;
      if ([...rounds.values()].filter(({ underWay }) => underWay).length >= SURVEYS_AT_ONCE) return;
      Object.assign(round, { session, askedAt: performance.now(), underWay: true });
      void this.loop
        .start({ id: controller.name }, () => this.survey(controller, round))
        .finally(() => (round.underWay = false));
    }
  }

  private async survey(stale: Controller, round: SurveyState): Promise<void> {
    try {
      const controller = await this.inventoryReader.refresh(stale);
      if (!controller.inventory || !controller.approved || controller.maintenance) return;
      const { cleanBelow, stopBelow } = await this.fleet.settings();
      if (round.searchIn-- <= 0) Object.assign(round, { searchIn: SURVEYS_PER_SEARCH, tried: undefined });
      else if (![cleanBelow, stopBelow].some((mark) => diskShortfall(controller.disk, mark) > 0)) return;
      if (await this.isBeingCleaned(controller)) return;
      const candidates = await this.diskCleaner.findCandidates(controller);
      const wanted = digest(candidates.removals, Math.round(Math.log2(controller.disk?.free ?? 0) * 10));
      if (wanted === round.tried) return;
      if ((await this.filter.apply(controller, candidates)).removals.length > 0) await this.startCleanup(controller);
      round.tried = wanted;
    } catch (error) {
      // The monitor alone judges a controller's health.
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
    await this.database.manager.insert(AuditEntry, {
      at,
      tenant: DEFAULT_TENANT,
      actor: SCHEDULER_ACTOR,
      ...what,
      requestId: '',
      address: '',
    });
  }
}
