import { Injectable } from '@nestjs/common';
import { ArtifactLists } from '../archive/artifact-lists';
import { CopyRequests } from '../archive/copy-requests';
import { DiscardRules } from '../archive/discard-rules';
import { FormerCopies } from '../archive/former-copies';
import { LogPace } from '../archive/log-pace';
import { LogReader } from '../archive/log-reader';
import { LogWriter } from '../archive/log-writer';
import { BrokenBuilds } from '../builds/broken-builds';
import { BuildParameters } from '../builds/build-parameters';
import { Builds } from '../builds/builds';
import { Lifecycle } from '../builds/lifecycle';
import { Markers } from '../builds/markers';
import { TrackRecords } from '../builds/track-records';
import { EventCenter } from '../events/event-center';
import { Fleet } from '../fleet/fleet';
import { Holds } from '../fleet/holds';
import { JobVersions } from '../jobs/job-versions';
import { TriggerIndex } from '../jobs/trigger-index';
import { Monitor } from '../monitor/monitor';
import { Background } from '../platform/loops/background';
import { Clock } from '../platform/database/clock';
import { Installation } from '../platform/database/installation';
import { Leadership } from '../platform/leadership/leadership';
import { Log } from '../platform/logging/log';
import type { Loop } from '../platform/loops/loop';
import { Loops } from '../platform/loops/loops';
import { Secrets } from '../platform/crypto/secrets';
import { Settings } from '../platform/config/settings';
import { NotLeader } from '../platform/leadership/term';
import { Warmer } from '../workspaces/warmer';
import { Copies } from './copies';
import { DiscarderUpdater } from './discarder-updater';
import type { Duty } from './duty';
import { Follower } from './follower';
import { settleLosses } from './losses';
import { Starter } from './starter';
import { Unsent } from './unsent';

/** Sets the parts that drive Jenkins to work while this instance leads. */
@Injectable()
export class Driver {
  constructor(
    leadership: Leadership,
    loops: Loops,
    events: EventCenter,

    unsent: Unsent,
    builds: Builds,
    broken: BrokenBuilds,
    parameters: BuildParameters,
    lifecycle: Lifecycle,
    markers: Markers,
    records: TrackRecords,
    versions: JobVersions,
    triggerIndex: TriggerIndex,
    fleet: Fleet,
    holds: Holds,
    monitor: Monitor,
    warmer: Warmer,
    logWriter: LogWriter,
    logReader: LogReader,
    logPace: LogPace,
    artifacts: CopyRequests,
    artifactLists: ArtifactLists,
    discardRules: DiscardRules,
    formerCopies: FormerCopies,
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
      lifecycle,
      markers,
      records,
      versions,
      triggerIndex,
      fleet,
      holds,
      monitor,
      warmer,
      logWriter,
      logReader,
      logPace,
      artifacts,
      artifactLists,
      discardRules,
      formerCopies,
    };
    const platform = { events, installation, secrets, settings, background, clock, log };
    const current = leadership.perTerm((term) => {
      const duty: Duty = { term, ...services, ...platform };
      const copies = new Copies(duty);
      const followers = new Map<number, Follower>();
      return {
        duty,
        copies,
        followers,
        starter: new Starter(duty, copies),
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
      for (const id of followers?.keys() ?? []) if (!(await fleet.get(id)) && followers?.delete(id)) copies?.forget(id);
    });
    const following = loops.retriesOnLeader({ name: 'following attempts', item: 'build' });
    monitor.reportTo(async (look) => {
      const parts = current();
      if (!parts) throw new NotLeader();
      const { duty, copies, starter, followers } = parts;
      const follower = followers.get(look.controller.id) ?? new Follower(duty, copies, starter, following);
      followers.set(look.controller.id, follower);
      return follower.observe(look);
    });
    events.on('build.execute', starting.wake);
    events.on('controller.down', settling.wake);
  }
}
