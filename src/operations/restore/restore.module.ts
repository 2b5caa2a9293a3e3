import { Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { IntakeModule } from '../../intake/intake.module';
import { JobsModule } from '../../jobs/jobs.module';
import { CloneCheck } from './clone-check';
import { CloneEvidence } from './clone-evidence';
import { HeldBuildsService } from './held-builds.service';
import { HeldApi } from './held.api';
import { IdGaps } from './id-gaps';
import { RestoreRecovery } from './restore-recovery';
import { RestoreAlerts } from './restore.alerts';
import { RestoreQueries } from './restore.queries';
import { SignOfLifeCodec } from './sign-of-life-codec';
import { SignOfLifeWriter } from './sign-of-life-writer';
import { StandbyAlert } from './standby.alerts';
import { StandbyApi } from './standby.api';
import { StandbyRepository } from './standby.repository';
import { UnknownExecutionsAlerts } from './unknown-executions.alerts';

/** Makes a restored database safe to run on, and keeps a clone of a living database on standby. */
@Module({
  imports: [BuildsModule, FleetModule, IntakeModule, JobsModule],
  controllers: [HeldApi, StandbyApi],
  providers: [
    CloneCheck,
    CloneEvidence,
    HeldBuildsService,
    IdGaps,
    RestoreQueries,
    RestoreRecovery,
    RestoreAlerts,
    SignOfLifeCodec,
    SignOfLifeWriter,
    StandbyAlert,
    StandbyRepository,
    UnknownExecutionsAlerts,
  ],
  exports: [SignOfLifeWriter],
})
export class RestoreModule {}
