import { Module } from '@nestjs/common';
import { ArchiveModule } from '../archive/archive.module';
import { BuildsModule } from '../builds/builds.module';
import { DashboardModule } from '../dashboard/dashboard.module';
import { FleetModule } from '../fleet/fleet.module';
import { GuardsModule } from '../gateway/guards/guards.module';
import { IntakeModule } from '../intake/intake.module';
import { JobsModule } from '../jobs/jobs.module';
import { QueueModule } from '../queue/queue.module';
import { Console } from './console';
import { JenkinsFleetApi } from './fleet.api';
import { ItemEditor } from './item-editor';
import { Items } from './items';
import { ItemsApi } from './items.api';
import { Preface } from './preface';
import { JenkinsQueueApi } from './queue.api';
import { Readers } from './readers';
import { RootApi } from './root.api';
import { Runs } from './runs';
import { RunsApi } from './runs.api';
import { TriggerTokens } from './trigger-tokens';
import { TriggerApi } from './trigger.api';

@Module({
  imports: [
    ArchiveModule,
    BuildsModule,
    DashboardModule,
    FleetModule,
    GuardsModule,
    IntakeModule,
    JobsModule,
    QueueModule,
  ],
  controllers: [ItemsApi, JenkinsFleetApi, JenkinsQueueApi, RootApi, RunsApi, TriggerApi],
  providers: [Console, ItemEditor, Items, Preface, Readers, Runs, TriggerTokens],
})
export class CompatModule {}
