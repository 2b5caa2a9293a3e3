import { Global, Module } from '@nestjs/common';
import { RedisConnection } from './redis-connection';

/** The connection to Redis. */
@Global()
@Module({ providers: [RedisConnection], exports: [RedisConnection] })
export class RedisModule {}
