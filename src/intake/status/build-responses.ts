import { setTimeout as delay } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { BuildPresenter } from '../../builds/lifecycle/build-presenter';
import type { BuildWithJob } from '../../builds/lifecycle/build.entity';
import type { BuildDto, BuildPage, BuildQuery, Waiting } from '../../builds/lifecycle/builds.dto';
import { BuildsRepository, type ListedBuild } from '../../builds/lifecycle/builds.repository';
import { isFinal } from '../../builds/lifecycle/status';
import { BuildSearchQueries } from '../../builds/search/build-search.queries';
import { EventCenter } from '../../events/event-center';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { sizedPageOf } from '../../gateway/http/paging';
import { Database } from '../../platform/database/database';
import { isDatabaseUnavailable } from '../../platform/database/database-errors';
import { WaitExplainer, waitingAfterFailure } from '../../scheduler/explain/wait-explainer';

/** How often a request that waits for a build's end reads the build, in case the event was missed. */
const RECHECK_MS = 2000;

/** Makes the API's answers about builds, each with why it waits. */
@Injectable()
export class BuildResponses implements OnModuleDestroy {
  /** By build id, the functions that wake the requests which wait for its end. */
  private readonly longPolls = new Map<number, Set<() => void>>();
  private closing = false;

  constructor(
    events: EventCenter,
    private readonly database: Database,
    private readonly builds: BuildsRepository,
    private readonly search: BuildSearchQueries,
    private readonly views: BuildPresenter,
    private readonly waitExplainer: WaitExplainer,
    private readonly fleet: FleetService,
  ) {
    events.on('build.ended', ({ buildId }) => this.longPolls.get(buildId)?.forEach((wake) => wake()));
  }

  onModuleDestroy(): void {
    this.closing = true;
    for (const wake of [...this.longPolls.values()].flatMap((wakes) => [...wakes])) wake();
  }

  async showAll(builds: BuildWithJob[]): Promise<BuildDto[]> {
    const views = await this.views.show(this.database, builds);
    return Promise.all(
      views.map(async (view, index) => {
        // A build that has been accepted is answered as such, even if the database becomes unavailable just then.
        const waiting = await this.waitingOf(builds[index] as BuildWithJob, view).catch((error: unknown) =>
          isDatabaseUnavailable(error) ? null : waitingAfterFailure(error),
        );
        return { ...view, waiting: waiting ?? view.waiting };
      }),
    );
  }

  async show(build: BuildWithJob): Promise<BuildDto> {
    return (await this.showAll([build]))[0] as BuildDto;
  }

  async list(tenant: string, query: BuildQuery): Promise<BuildPage> {
    return this.page(await this.search.list(tenant, query), query.limit);
  }

  async page(listed: ListedBuild[], limit: number): Promise<BuildPage> {
    const page = sizedPageOf(listed, limit, ({ id }) => id);
    return { ...page, items: await this.showAll(await this.builds.findAll(page.items)) };
  }

  /** Answers when the build has ended, or the time is up. */
  async get(tenant: string, id: number, waitSeconds: number): Promise<BuildDto> {
    const until = performance.now() + waitSeconds * 1000;
    for (;;) {
      const round = new AbortController();
      const wake = () => round.abort();
      // Listening begins before the read, so that an end in between is not missed.
      const wakes = (this.longPolls.get(id) ?? new Set()).add(wake);
      this.longPolls.set(id, wakes);
      try {
        const leftMs = until - performance.now();
        if (leftMs <= 0 || this.closing || !(await this.builds.isUnfinished(id, tenant)))
          return await this.show(await this.builds.findOrFail(id, tenant));
        await delay(Math.min(leftMs, RECHECK_MS), undefined, { signal: round.signal }).catch(() => undefined);
      } finally {
        if (wakes.delete(wake) && wakes.size === 0) this.longPolls.delete(id);
      }
    }
  }

  private async waitingOf(build: BuildWithJob, view: BuildDto): Promise<Waiting | null> {
    if (build.status === 'queued') return this.waitExplainer.explain(build);
    if (isFinal(build.status)) return null;
    const name = view.attempts.at(-1)?.controller;
    const down = (await this.fleet.all()).find((controller) => controller.name === name && controller.state === 'down');
    return down
      ? { reason: 'fate_unknown', message: `${name} is down (${down.problem}), and may still be running it` }
      : null;
  }
}
