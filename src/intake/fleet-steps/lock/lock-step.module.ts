import { Module } from '@nestjs/common';
import { FleetModule } from '../../../fleet/fleet.module';
import { LocksModule } from '../../../scheduler/locks/locks.module';
import { FleetStepsModule } from '../fleet-steps.module';
import { ForgottenLockFinder } from './forgotten-lock-finder';
import { LockStep } from './lock-step';
import { SilentWaiters } from './silent-waiters';

/** The step `lock`. */
@Module({
  imports: [FleetModule, FleetStepsModule, LocksModule],
  providers: [ForgottenLockFinder, LockStep, SilentWaiters],
})
export class LockStepModule {}
