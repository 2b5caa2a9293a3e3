import { Module } from '@nestjs/common';
import { FlowControlModule } from './flow-control/flow-control.module';
import { InputStepsModule } from './input-steps/input-steps.module';
import { LocksApiModule } from './locks/locks-api.module';
import { BuildStatusModule } from './status/build-status.module';
import { SubmissionModule } from './submission/submission.module';

/** The API's routes for builds and the queue. */
@Module({
  imports: [BuildStatusModule, FlowControlModule, InputStepsModule, LocksApiModule, SubmissionModule],
  exports: [BuildStatusModule, SubmissionModule],
})
export class IntakeModule {}
