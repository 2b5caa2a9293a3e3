import { Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { IntakeModule } from '../../intake/intake.module';
import { HealthModule } from '../../health/health.module';
import { CloneCheck } from './clone-check';
import { CloneEvidence } from './clone-evidence';
import { HeldBuildsService } from './held-builds.service';
import { HeldApi } from './held.api';
import { RestoreRecovery } from './restore-recovery';
import { RestoreAlerts } from './restore.alerts';
import { SignOfLifeWriter } from './sign-of-life-writer';
import { SignOfLifeCodec } from './sign-of-life-codec';
import { StandbyRepository } from './standby.repository';
import { StandbyAlert } from './standby.alerts';
import { StandbyApi } from './standby.api';
import { UnknownExecutionsAlerts } from './unknown-executions.alerts';

@Module({
  imports: [BuildsModule, FleetModule, IntakeModule, HealthModule],
  controllers: [HeldApi, StandbyApi],
  providers: [
    CloneCheck,
    CloneEvidence,
    HeldBuildsService,
    RestoreRecovery,
    RestoreAlerts,
    SignOfLifeCodec,
    SignOfLifeWriter,
    StandbyAlert,
    StandbyRepository,
    UnknownExecutionsAlerts,
  ],
})
export class RestoreModule {}
