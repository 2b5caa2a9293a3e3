import { Module } from '@nestjs/common';
import { BuildRecordsModule } from '../../builds/history/build-records.module';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { TriggersModule } from '../../intake/triggers/triggers.module';
import { JobsModule } from '../../jobs/jobs.module';
import { QueueModule } from '../../queue/queue.module';
import { CopiesApi } from './copies.api';
import { CopyReleaser } from './copy-releaser';
import { CutoverService } from './cutover.service';
import { ImportQueries } from './import.queries';
import { ImportsApi } from './imports.api';
import { ImportsService } from './imports.service';
import { JobAdopter } from './job-adopter';
import { JobImportRepository } from './job-import.repository';
import { JobImporter } from './job-importer';

/** The server's side of importing jobs and cutting them over. `jsched` drives it, with the code in command-line/. */
@Module({
  imports: [BuildRecordsModule, BuildsModule, FleetModule, JobsModule, QueueModule, TriggersModule],
  controllers: [ImportsApi, CopiesApi],
  providers: [
    CopyReleaser,
    CutoverService,
    ImportQueries,
    ImportsService,
    JobAdopter,
    JobImporter,
    JobImportRepository,
  ],
})
export class ImportModule {}
