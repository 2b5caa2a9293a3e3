import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import { IntakeModule } from '../intake/intake.module';
import { MonitorModule } from '../monitor/monitor.module';
import { CopyCheck } from './copy-check';
import { Evidence } from './evidence';
import { HeldBuilds } from './held-builds';
import { HeldApi } from './held.api';
import { Recovery } from './recovery';
import { RestoreAlerts } from './restore.alerts';
import { SignWriter } from './sign-writer';
import { SignsOfLife } from './signs-of-life';
import { StandbyRecord } from './standby-record';
import { StandbyAlert } from './standby.alerts';
import { StandbyApi } from './standby.api';
import { UnknownWork } from './unknown-work';

@Module({
  imports: [BuildsModule, FleetModule, IntakeModule, MonitorModule],
  controllers: [HeldApi, StandbyApi],
  providers: [
    CopyCheck,
    Evidence,
    HeldBuilds,
    Recovery,
    RestoreAlerts,
    SignsOfLife,
    SignWriter,
    StandbyAlert,
    StandbyRecord,
    UnknownWork,
  ],
})
export class RestoreModule {}
