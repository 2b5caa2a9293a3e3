import { Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { JobsModule } from '../../jobs/jobs.module';
import { TriggersModule } from '../../intake/triggers/triggers.module';
import { JobAdopter } from './job-adopter';
import { CopiesApi } from './copies.api';
import { JobImporter } from './job-importer';
import { ImportsApi } from './imports.api';
import { ImportsService } from './imports.service';
import { CopyReleaser } from './copy-releaser';
import { CutoverService } from './cutover.service';

@Module({
  imports: [BuildsModule, FleetModule, JobsModule, TriggersModule],
  controllers: [ImportsApi, CopiesApi],
  providers: [JobAdopter, JobImporter, ImportsService, CopyReleaser, CutoverService],
})
export class ImportModule {}
