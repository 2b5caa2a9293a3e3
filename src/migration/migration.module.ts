import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import { JobsModule } from '../jobs/jobs.module';
import { TriggersModule } from '../triggers/triggers.module';
import { Adopter } from './adopter';
import { CopiesApi } from './copies.api';
import { Importer } from './importer';
import { ImportsApi } from './imports.api';
import { Moves } from './moves';
import { Releaser } from './releaser';
import { Stages } from './stages';

@Module({
  imports: [BuildsModule, FleetModule, JobsModule, TriggersModule],
  controllers: [ImportsApi, CopiesApi],
  providers: [Adopter, Importer, Moves, Releaser, Stages],
})
export class MigrationModule {}
