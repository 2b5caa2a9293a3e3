import { Module } from '@nestjs/common';
import { AttemptsModule } from '../../../execution/attempts/attempts.module';
import { JobsModule } from '../../../jobs/jobs.module';
import { FleetStepsModule } from '../fleet-steps.module';
import { HistoryStep } from './history-step';

/** What a running script reads of other builds, beyond what its controller was shown. */
@Module({ imports: [AttemptsModule, FleetStepsModule, JobsModule], providers: [HistoryStep] })
export class HistoryStepModule {}
