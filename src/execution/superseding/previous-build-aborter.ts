import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { EventCenter } from '../../events/event-center';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { abortsPrevious, orderRuleOf, waitsForOtherJobs } from '../../jobs/versions/order-of-version';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import type { Lane } from '../../queue/lane';
import { LaneHeadCache } from '../../queue/lane-head-cache';
import type { SchedulingConfig } from '../../queue/scheduling-config';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { lacksRoute, Superseder } from './superseder';
import { SupersedingQueries } from './superseding.queries';

/** A build that has waited this long is not about to start. */
const STUCK_MS = 2000;

const answer = z.object({ begun: z.boolean() });

/** Whether one Jenkins would have started the lane's head by now. A Pipeline needs no executor for that. */
const wouldHaveStarted = ({ held, tenant, job, version, head, start }: Lane, config: SchedulingConfig, now: number) =>
  now - Math.max(head.since, start.notBefore ?? 0) >= STUCK_MS &&
  !held &&
  !job.disabled &&
  !config.pauseFor(tenant, job.id) &&
  !orderRuleOf(version, 'throttle') &&
  !waitsForOtherJobs(version);

/**
 * `disableConcurrentBuilds(abortPrevious: true)`. A build supersedes the older ones when its script begins, or while it waits
 * for a slot, which one of those may hold.
 */
@Injectable()
export class PreviousBuildAborter {
  /** The keys of the lanes whose newest build has superseded the older ones. */
  private readonly handled = new PerTerm(() => new Set<string>());
  private lastHandled?: Set<string>;
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    events: EventCenter,
    private readonly database: Database,
    private readonly superseder: Superseder,
    private readonly queries: SupersedingQueries,
    private readonly builds: BuildsRepository,
    private readonly headCache: LaneHeadCache,
    private readonly schedulingConfig: SchedulingConfigService,
    private readonly clock: Clock,
  ) {
    this.loop = loops.onLeader({ name: 'aborting previous builds', item: 'build', everyMs: 1000 }, (term) =>
      this.forWaitingBuilds(term),
    );
    events.on('build.received', ({ firsts }) => firsts.forEach(({ lane }) => this.lastHandled?.delete(lane)));
  }

  /** For an execution that runs or has ended. False if its script has not begun: one that doesn't compile aborts nothing. */
  async forExecution(term: Term, client: JenkinsClient, attempt: Attempt, number: number): Promise<boolean> {
    const build = await this.builds.findOrFail(attempt.buildId);
    return this.supersedeOlder(term, attempt.jobId, build.number, () =>
      client.hook.call('script-begun', { job: attempt.job, number, marker: attempt.marker }, answer).then(
        ({ begun }) => begun,
        (error: unknown) => (error instanceof JenkinsError ? lacksRoute(error) : Promise.reject(error as Error)),
      ),
    );
  }

  private async forWaitingBuilds(term: Term): Promise<void> {
    const handled = (this.lastHandled = this.handled.of(term));
    for (const key of handled) if (!this.headCache.get(key)) handled.delete(key);
    const lanes: Lane[] = [];
    for (const lane of this.headCache.all())
      if (abortsPrevious(lane.version) && !handled.has(lane.key)) lanes.push(lane);
    if (lanes.length === 0) return;
    const [config, now] = [await this.schedulingConfig.current(), this.clock.now().getTime()];
    for (const { key, job, head } of lanes.filter((lane) => wouldHaveStarted(lane, config, now))) {
      // Noted first, so that a build which arrives meanwhile takes the note back.
      handled.add(key);
      const done = await this.loop.attempt({ id: head.id }, async () => {
        const number = await this.queries.newestNumberIn(key);
        return number === undefined || this.supersedeOlder(term, job.id, number);
      });
      if (!done) handled.delete(key);
    }
  }

  private async supersedeOlder(term: Term, jobId: number, number: number, hasBegun?: () => Promise<boolean>) {
    const older = (await this.queries.olderOpen(this.database, jobId, number)).map(({ id }) => id);
    if (older.length === 0) return true;
    if (hasBegun && !(await hasBegun())) return false;
    await term.transaction((tx) => this.superseder.supersede(tx, older, number, 'abortPrevious'));
    return true;
  }
}
