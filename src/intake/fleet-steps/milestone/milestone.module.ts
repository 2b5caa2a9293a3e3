import { Module } from '@nestjs/common';
import { SupersedingModule } from '../../../execution/superseding/superseding.module';
import { FleetStepsModule } from '../fleet-steps.module';
import { MilestoneStep } from './milestone.step';
import { MilestonesQueries } from './milestones.queries';
import { MilestonesRepository } from './milestones.repository';

/** The step `milestone`. */
@Module({
  imports: [FleetStepsModule, SupersedingModule],
  providers: [MilestonesQueries, MilestoneStep, MilestonesRepository],
})
export class MilestoneModule {}
