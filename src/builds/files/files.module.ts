import { Module } from '@nestjs/common';
import { BuildsModule } from '../lifecycle/builds.module';
import { FilesApi } from './files.api';
import { UploadsRepository } from './uploads.repository';
import { UploadsService } from './uploads.service';

/** The files of builds' file parameters, as chunks in MySQL. */
@Module({
  imports: [BuildsModule],
  controllers: [FilesApi],
  providers: [UploadsRepository, UploadsService],
  exports: [UploadsRepository, UploadsService],
})
export class FilesModule {}
