import { Injectable } from '@nestjs/common';
import { FleetService } from '../../fleet/controllers/fleet.service';
import type { Caller } from '../../gateway/http/caller';
import { Clock } from '../../platform/database/clock';
import { KeyedMutex } from '../../platform/util/keyed-mutex';
import { BacklogCounter } from '../../queue/backlog-counter';
import { PERIODS, Periods, type TimeWindow, windowOf } from './aggregation/periods';
import type { Grouping } from './aggregation/report-table';
import { CapacityHistory } from './facts/capacity-history';
import type { Fact } from './facts/fact-format';
import { FactReader } from './facts/fact-reader';
import { type FactSource, FactSources } from './facts/fact-sources';
import { NameDictionary } from './facts/name-dictionary';
import { builds, failing, slowest, times } from './kinds/builds';
import { reliability, utilisation } from './kinds/controllers';
import { requirements, type WaitingBuilds } from './kinds/requirements';
import { slowing } from './kinds/slowing';
import type { ReportInput } from './report-input';
import { DIMENSIONS, type Report, type ReportKind, type ReportQuery, type ReportRows } from './reports.dto';
import { ScopeResolver } from './scope-resolver';

interface ReportLayout {
  /** What the report is grouped by unless the caller says otherwise. */
  byDefault: Grouping;
  always?: Grouping;
  limit?: number;
}

const RANKING: ReportLayout = { byDefault: [], always: ['job'], limit: 20 };
const LAYOUTS: Record<ReportKind, ReportLayout> = {
  builds: { byDefault: ['day'] },
  times: { byDefault: ['day'] },
  slowest: RANKING,
  slowing: RANKING,
  failing: RANKING,
  utilisation: { byDefault: ['controller'] },
  requirements: { byDefault: [], always: ['requirement'] },
  reliability: { byDefault: ['controller'] },
};

/** The dimensions in the order of the columns. A job is always shown with its tenant. */
function groupingOf({ byDefault, always = [] }: ReportLayout, asked: Grouping = byDefault): Grouping {
  const wanted = new Set([...asked, ...always]);
  if (wanted.has('job')) wanted.add('tenant');
  return [...DIMENSIONS, 'requirement' as const].filter((dimension) => wanted.has(dimension));
}

type ReadInput = <Kind extends Fact, Row>(source: FactSource<Kind, Row>) => Promise<ReportInput<Kind>>;

/** Computes a report from the facts that the caller may see. */
@Injectable()
export class ReportsService {
  private readonly tenantMutex = new KeyedMutex();

  constructor(
    private readonly factReader: FactReader,
    private readonly sources: FactSources,
    private readonly capacity: CapacityHistory,
    private readonly scopeResolver: ScopeResolver,
    private readonly nameDictionary: NameDictionary,
    private readonly backlogCounter: BacklogCounter,
    private readonly fleet: FleetService,
    private readonly clock: Clock,
  ) {}

  /** Makes a tenant's reports one at a time, so that many requests at once leave connections and CPU for builds. */
  make(name: ReportKind, caller: Caller, query: ReportQuery): Promise<Report> {
    return this.tenantMutex.run(caller.tenant, async () => {
      const now = this.clock.now();
      const window = windowOf(query, now);
      const grouping = groupingOf(LAYOUTS[name], query.groupBy);
      const period = PERIODS.find((unit) => grouping.includes(unit));
      const periods = new Periods(window, period, query.timeZone);
      let complete = true;
      const { total, items } = await this.compute(name, window, async (source) => {
        const facts = await this.factReader.read(source, window);
        complete = facts.complete;
        return { facts, scope: await this.scopeResolver.resolve(caller, query), periods, grouping, now: now.getTime() };
      });
      const limit = query.limit ?? LAYOUTS[name].limit ?? Infinity;
      return {
        since: new Date(window.since).toISOString(),
        until: new Date(window.until).toISOString(),
        timeZone: query.timeZone,
        groupBy: grouping,
        complete,
        more: items.length > limit,
        total,
        items: items.slice(0, limit),
      };
    });
  }

  private async compute(name: ReportKind, window: TimeWindow, readInput: ReadInput): Promise<ReportRows<object>> {
    if (name === 'utilisation' || name === 'reliability') {
      const spans = await this.capacity.spansIn(window);
      return { utilisation, reliability }[name](await readInput(this.sources.allAttempts), spans);
    }
    if (name !== 'requirements')
      return { builds, times, slowest, slowing, failing }[name](await readInput(this.sources.endedBuilds));
    const backlog: WaitingBuilds[] = [];
    for (const lane of await this.backlogCounter.byLane()) {
      const requirement = await this.nameDictionary.requirementNumber(lane);
      backlog.push({ jobId: lane.jobId, requirement, builds: lane.hot + lane.spilled });
    }
    return requirements(await readInput(this.sources.endedBuilds), backlog, await this.fleet.all());
  }
}
