import { Module } from '@nestjs/common';
import { ControllersApi } from './controllers.api';
import { ControllersModule } from './controllers/controllers.module';
import { FleetSettingsApi } from './fleet-settings.api';
import { RegistrationModule } from './registration/registration.module';

/** The whole area with its routes. Later modules import this one. */
@Module({
  imports: [ControllersModule, RegistrationModule],
  controllers: [ControllersApi, FleetSettingsApi],
  exports: [ControllersModule, RegistrationModule],
})
export class FleetModule {}
