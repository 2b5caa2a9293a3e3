import { Module } from '@nestjs/common';
import { JobsModule } from '../../../jobs/jobs.module';
import { BuildsModule } from '../../lifecycle/builds.module';
import { ArtifactRecordsModule } from '../records/artifact-records.module';
import { ArtifactStoreModule } from '../store/artifact-store.module';
import { ArtifactDiscarder } from './artifact-discarder';
import { DiscardPolicy } from './discard-policy';
import { DiscardRulesService } from './discard-rules.service';
import { DiscardingQueries } from './discarding.queries';
import { KeepLogSetter } from './keep-log-setter';
import { KeepApi } from './keep.api';
import { KeptBuildsService } from './kept-builds.service';
import { LearnedDiscardRulesRepository } from './learned-discard-rules.repository';

/** Which artifacts are discarded by their jobs' rules, and which builds are kept for ever. */
@Module({
  imports: [ArtifactRecordsModule, ArtifactStoreModule, BuildsModule, JobsModule],
  controllers: [KeepApi],
  providers: [
    ArtifactDiscarder,
    DiscardingQueries,
    DiscardPolicy,
    DiscardRulesService,
    KeepLogSetter,
    KeptBuildsService,
    LearnedDiscardRulesRepository,
  ],
  exports: [DiscardPolicy, DiscardRulesService, KeptBuildsService],
})
export class DiscardingModule {}
