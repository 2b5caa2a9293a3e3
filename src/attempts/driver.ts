import { Injectable } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { ArtifactLists } from '../archive/artifact-lists';
import { CopyRequests } from '../archive/copy-requests';
import { DiscardRules } from '../archive/discard-rules';
import { FormerCopies } from '../archive/former-copies';
import { LogPace } from '../archive/log-pace';
import { LogReader } from '../archive/log-reader';
import { LogWriter } from '../archive/log-writer';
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
import type { Look, Observer } from '../monitor/observer';
import { Background } from '../platform/background';
import { Clock } from '../platform/clock';
import { Installation } from '../platform/installation';
import { Leadership } from '../platform/leadership';
import { Log } from '../platform/log';
import { Secrets } from '../platform/secrets';
import { Settings } from '../platform/settings';
import { NotLeader } from '../platform/term';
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
  private readonly current: () =>
    | { start: () => void; settle: () => void; tidy: () => void; updateDiscarders: () => void; observe: Observer }
    | undefined;

  constructor(
    leadership: Leadership,
    events: EventCenter,

    unsent: Unsent,
    builds: Builds,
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
    this.current = leadership.perTerm((term) => {
      const duty: Duty = { term, ...services, ...platform };
      const copies = new Copies(duty);
      const starter = new Starter(duty, copies);
      const followers = new Map<number, Follower>();
      const updater = new DiscarderUpdater(duty, copies);
      starter.nudge();
      return {
        start: starter.nudge,
        settle: background.loop('settling losses', () => settleLosses(duty)),
        tidy: background.loop('forgetting removed controllers', async () => {
          for (const id of followers.keys()) if (!(await fleet.get(id)) && followers.delete(id)) copies.forget(id);
        }),
        updateDiscarders: background.loop("updating copies' discarders", () => updater.run()),
        observe: (look: Look) => {
          const follower = followers.get(look.controller.id) ?? new Follower(duty, copies, starter);
          followers.set(look.controller.id, follower);
          return follower.observe(look);
        },
      };
    });
    monitor.reportTo((look) => this.current()?.observe(look) ?? Promise.reject(new NotLeader()));
    events.on('build.execute', () => this.current()?.start());
    events.on('controller.down', () => this.current()?.settle());
  }

  @Interval(1000)
  sweep(): void {
    this.current()?.start();
    this.current()?.settle();
  }

  @Interval(60_000)
  tidy(): void {
    this.current()?.tidy();
    this.current()?.updateDiscarders();
  }
}
