import { Module } from '@nestjs/common';
import { LocksModule } from '../../../scheduler/locks/locks.module';
import { FleetStepsModule } from '../fleet-steps.module';
import { LockStep } from './lock-step';

/** The step `lock`. */
@Module({ imports: [FleetStepsModule, LocksModule], providers: [LockStep] })
export class LockStepModule {}
