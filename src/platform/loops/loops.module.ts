import { Global, Module } from '@nestjs/common';
import { Background } from './background';
import { FailingLoops } from './failing-loops';
import { FailurePolicy } from './failure-policy';
import { Loops } from './loops';

/** Background loops, their sweeps, and what happens when they fail. */
@Global()
@Module({
  providers: [Background, FailingLoops, FailurePolicy, Loops],
  exports: [Background, FailingLoops, FailurePolicy, Loops],
})
export class LoopsModule {}
