import { Global, Module } from '@nestjs/common';
import { Leadership } from './leadership';
import { Standby } from './standby';

/** Whether this instance leads, and whether it is on standby. */
@Global()
@Module({ providers: [Leadership, Standby], exports: [Leadership, Standby] })
export class LeadershipModule {}
