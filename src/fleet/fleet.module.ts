import { Module } from '@nestjs/common';
import { ControllersApi } from './controllers.api';
import { ControllersModule } from './controllers/controllers.module';
import { FleetSettingsApi } from './fleet-settings.api';
import { HookModule } from './hook/hook.module';
import { RegistrationModule } from './registration/registration.module';

/** The whole area with its routes. Later modules import this one. */
@Module({
  imports: [ControllersModule, HookModule, RegistrationModule],
  controllers: [ControllersApi, FleetSettingsApi],
  exports: [ControllersModule, HookModule, RegistrationModule],
})
export class FleetModule {}
