import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import { IntakeModule } from '../intake/intake.module';
import { HealthModule } from '../monitor/monitor.module';
import { CloneCheck } from './copy-check';
import { CloneEvidence } from './evidence';
import { HeldBuildsService } from './held-builds';
import { HeldApi } from './held.api';
import { RestoreRecovery } from './recovery';
import { RestoreAlerts } from './restore.alerts';
import { SignOfLifeWriter } from './sign-writer';
import { SignOfLifeCodec } from './signs-of-life';
import { StandbyRepository } from './standby-record';
import { StandbyAlert } from './standby.alerts';
import { StandbyApi } from './standby.api';
import { UnknownExecutionsAlerts } from './unknown-work';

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
