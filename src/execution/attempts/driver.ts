import { Injectable } from '@nestjs/common';
import { ArtifactListsService } from '../../builds/artifacts/artifact-lists.service';
import { TransferRequests } from '../../builds/artifacts/transfer/transfer-requests';
import { DiscardRulesService } from '../../builds/artifacts/discarding/discard-rules.service';
import { FormerCopyRemover } from '../../builds/artifacts/former-copy-remover';
import { LogPollRate } from '../../builds/logs/log-poll-rate';
import { LogReader } from '../../builds/logs/log-reader';
import { LogWriter } from '../../builds/logs/log-writer';
import { BuildTerminator } from '../../builds/lifecycle/build-terminator';
import { BuildParametersService } from '../../builds/lifecycle/build-parameters.service';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import { AttemptMarkers } from '../../builds/lifecycle/attempt-markers';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import { EventCenter } from '../../events/event-center';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { BackoffsService } from '../../fleet/controllers/backoffs.service';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { TriggerIndex } from '../../jobs/trigger-index/trigger-index';
import { PollSchedule } from '../../health/poll-schedule';
import { Background } from '../../platform/loops/background';
import { Clock } from '../../platform/database/clock';
import { Installation } from '../../platform/database/installation';
import { Leadership } from '../../platform/leadership/leadership';
import { Log } from '../../platform/logging/log';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { Secrets } from '../../platform/crypto/secrets';
import { Settings } from '../../platform/config/settings';
import { NotLeader } from '../../platform/leadership/term';
import { WarmUpSupervisor } from '../workspaces/warm-up-supervisor';
import { JobSync } from './job-sync';
import { DiscarderUpdater } from './discarder-updater';
import type { Duty } from './duty';
import { ControllerReconciler } from './controller-reconciler';
import { settleLosses } from './loss-settler';
import { AttemptStarter } from './attempt-starter';
import { UnsentTriggers } from './unsent-triggers';

/** Sets the parts that drive Jenkins to work while this instance leads. */
@Injectable()
export class Driver {
  constructor(
    leadership: Leadership,
    loops: Loops,
    events: EventCenter,

    unsent: UnsentTriggers,
    builds: BuildsRepository,
    broken: BuildTerminator,
    parameters: BuildParametersService,
    buildLifecycle: BuildLifecycle,
    attemptMarkers: AttemptMarkers,
    records: JobStatsService,
    versions: JobVersionsService,
    triggerIndex: TriggerIndex,
    fleet: FleetService,
    backoffsService: BackoffsService,
    pollSchedule: PollSchedule,
    warmUpSupervisor: WarmUpSupervisor,
    logWriter: LogWriter,
    logReader: LogReader,
    logPollRate: LogPollRate,
    artifacts: TransferRequests,
    artifactLists: ArtifactListsService,
    discardRules: DiscardRulesService,
    formerCopyRemover: FormerCopyRemover,
    installation: Installation,
    secrets: Secrets,
    settings: Settings,
    background: Background,
    clock: Clock,
    log: Log,
  ) {
    const services = {
      unsent,
      builds,
      broken,
      parameters,
      lifecycle: buildLifecycle,
      markers: attemptMarkers,
      records,
      versions,
      triggerIndex,
      fleet,
      holds: backoffsService,
      monitor: pollSchedule,
      warmer: warmUpSupervisor,
      logWriter,
      logReader,
      logPace: logPollRate,
      artifacts,
      artifactLists,
      discardRules,
      formerCopies: formerCopyRemover,
    };
    const platform = { events, installation, secrets, settings, background, clock, log };
    const current = leadership.perTerm((term) => {
      const duty: Duty = { term, ...services, ...platform };
      const copies = new JobSync(duty);
      const followers = new Map<number, ControllerReconciler>();
      return {
        duty,
        copies,
        followers,
        starter: new AttemptStarter(duty, copies),
        updater: new DiscarderUpdater(duty, copies),
      };
    });
    const starting: Loop = loops.onLeader({ name: 'starting attempts', item: 'build', everyMs: 1000 }, () =>
      current()?.starter.run(starting),
    );
    const settling: Loop = loops.onLeader({ name: 'settling losses', item: 'build', everyMs: 1000 }, (term) =>
      settleLosses({ term, ...services, ...platform }, settling),
    );
    const updating: Loop = loops.onLeader({ name: "updating copies' discarders", item: 'job', everyMs: 60_000 }, () =>
      current()?.updater.run(updating),
    );
    loops.onLeader({ name: 'forgetting removed controllers', everyMs: 60_000 }, async () => {
      const { followers, copies } = current() ?? {};
      for (const id of followers?.keys() ?? [])
        if (!(await fleet.get(id)) && followers?.delete(id)) copies?.forgetController(id);
    });
    const following = loops.retriesOnLeader({ name: 'following attempts', item: 'build' });
    pollSchedule.reportTo(async (look) => {
      const parts = current();
      if (!parts) throw new NotLeader();
      const { duty, copies, starter, followers } = parts;
      const follower = followers.get(look.controller.id) ?? new ControllerReconciler(duty, copies, starter, following);
      followers.set(look.controller.id, follower);
      return follower.observe(look);
    });
    events.on('build.execute', starting.wake);
    events.on('controller.down', settling.wake);
  }
}
