import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import { JobsModule } from '../jobs/jobs.module';
import { TriggersModule } from '../triggers/triggers.module';
import { JobAdopter } from './adopter';
import { CopiesApi } from './copies.api';
import { JobImporter } from './importer';
import { ImportsApi } from './imports.api';
import { ImportsService } from './moves';
import { CopyReleaser } from './releaser';
import { CutoverService } from './stages';

@Module({
  imports: [BuildsModule, FleetModule, JobsModule, TriggersModule],
  controllers: [ImportsApi, CopiesApi],
  providers: [JobAdopter, JobImporter, ImportsService, CopyReleaser, CutoverService],
})
export class ImportModule {}
