import { Module } from '@nestjs/common';
import { SupersedingModule } from '../../../execution/superseding/superseding.module';
import { FleetStepsModule } from '../fleet-steps.module';
import { MilestoneStep } from './milestone.step';
import { MilestonesRepository } from './milestones.repository';

/** The step `milestone`. */
@Module({ imports: [FleetStepsModule, SupersedingModule], providers: [MilestoneStep, MilestonesRepository] })
export class MilestoneModule {}
