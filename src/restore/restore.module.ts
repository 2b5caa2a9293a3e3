import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/builds.module';
import { IntakeModule } from '../intake/intake.module';
import { HeldBuilds } from './held-builds';
import { HeldApi } from './held.api';
import { Recovery } from './recovery';
import { RestoreAlerts } from './restore.alerts';

@Module({
  imports: [BuildsModule, IntakeModule],
  controllers: [HeldApi],
  providers: [HeldBuilds, Recovery, RestoreAlerts],
})
export class RestoreModule {}
