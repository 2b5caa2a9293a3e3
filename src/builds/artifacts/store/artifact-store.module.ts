import { Module } from '@nestjs/common';
import { ArtifactStore } from './artifact-store';
import { StoreMarker } from './store-marker';
import { StoreMismatchAlerts } from './store-mismatch.alerts';
import { StoreRecordRepository } from './store-record.repository';
import { StoreApi } from './store.api';

/** The directory or S3 bucket that holds artifacts. */
@Module({
  controllers: [StoreApi],
  providers: [ArtifactStore, StoreMarker, StoreMismatchAlerts, StoreRecordRepository],
  exports: [ArtifactStore],
})
export class ArtifactStoreModule {}
