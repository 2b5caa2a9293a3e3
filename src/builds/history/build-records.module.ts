import { Module } from '@nestjs/common';
import { BuildRecordsRepository } from './build-records.repository';
import { BuildRecordsService } from './build-records.service';

/** What later builds can see of earlier ones. `execution/history` carries it to the controllers. */
@Module({
  providers: [BuildRecordsRepository, BuildRecordsService],
  exports: [BuildRecordsRepository, BuildRecordsService],
})
export class BuildRecordsModule {}
