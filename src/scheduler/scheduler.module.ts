import { Module } from '@nestjs/common';
import { DispatchModule } from './dispatch/dispatch.module';
import { ExplainModule } from './explain/explain.module';
import { SnapshotModule } from './snapshot/snapshot.module';

/** Places waiting builds on controllers, and explains why the others wait. */
@Module({ imports: [DispatchModule, ExplainModule, SnapshotModule], exports: [ExplainModule, SnapshotModule] })
export class SchedulerModule {}
