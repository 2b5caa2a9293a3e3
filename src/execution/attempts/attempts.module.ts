import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../../builds/artifacts/artifacts.module';
import { FilesModule } from '../../builds/files/files.module';
import { BuildRecordsModule } from '../../builds/history/build-records.module';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { LogsModule } from '../../builds/logs/logs.module';
import { FleetModule } from '../../fleet/fleet.module';
import { HealthModule } from '../../health/health.module';
import { JobsModule } from '../../jobs/jobs.module';
import { LocksModule } from '../../scheduler/locks/locks.module';
import { CopyHistory } from '../history/copy-history';
import { FleetHistory } from '../history/fleet-history';
import { HistoryRecorder } from '../history/history-recorder';
import { HistoryRefresher } from '../history/history-refresher';
import { HistoryQueries } from '../history/history.queries';
import { RunsInTheWay } from '../history/runs-in-the-way';
import { StubMaker } from '../history/stub-maker';
import { SupersedingModule } from '../superseding/superseding.module';
import { WorkspacesModule } from '../workspaces/workspaces.module';
import { AttemptFinisher } from './attempt-finisher';
import { AttemptLogArchiver } from './attempt-log-archiver';
import { AttemptReconciler } from './attempt-reconciler';
import { AttemptStarter } from './attempt-starter';
import { BestEffort } from './best-effort';
import { CommitTracker } from './commit-tracker';
import { ControllerReconciler } from './controller-reconciler';
import { DiscarderUpdater } from './discarder-updater';
import { ForeignExecutionWatcher } from './foreign-execution-watcher';
import { ImplicitLibraryCheck } from './implicit-library-check';
import { JenkinsfileReader } from './jenkinsfile-reader';
import { JobSync } from './job-sync';
import { LossSettler } from './loss-settler';
import { OpenAttemptsQueries } from './open-attempts.queries';
import { RefusalHandler } from './refusal-handler';
import { RunParameterRecorder } from './run-parameter-recorder';
import { StaleExecutionAborter } from './stale-execution-aborter';
import { TriggerValuesResolver } from './trigger-values-resolver';
import { UnsentTriggers } from './unsent-triggers';

/** Drives Jenkins. `AttemptStarter` sends the triggers, and `ControllerReconciler` follows the executions from each poll. */
@Module({
  imports: [
    ArtifactsModule,
    BuildRecordsModule,
    BuildsModule,
    FilesModule,
    FleetModule,
    JobsModule,
    HealthModule,
    LocksModule,
    LogsModule,
    SupersedingModule,
    WorkspacesModule,
  ],
  providers: [
    AttemptFinisher,
    AttemptLogArchiver,
    AttemptReconciler,
    AttemptStarter,
    BestEffort,
    CommitTracker,
    ControllerReconciler,
    CopyHistory,
    DiscarderUpdater,
    FleetHistory,
    ForeignExecutionWatcher,
    HistoryQueries,
    HistoryRecorder,
    HistoryRefresher,
    ImplicitLibraryCheck,
    JenkinsfileReader,
    JobSync,
    LossSettler,
    OpenAttemptsQueries,
    RefusalHandler,
    RunParameterRecorder,
    StaleExecutionAborter,
    RunsInTheWay,
    StubMaker,
    TriggerValuesResolver,
    UnsentTriggers,
  ],
  exports: [ControllerReconciler, FleetHistory, OpenAttemptsQueries],
})
export class AttemptsModule {}
