import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { Database } from '../../platform/database/database';
import { Leadership } from '../../platform/leadership/leadership';
import { RedisConnection } from '../../platform/redis/redis-connection';
import { dtoOf } from './dto';
import { GracefulShutdown } from './graceful-shutdown';
import { Problem } from './problem';
import { Route } from './route';

class LiveDto extends dtoOf(z.object({ status: z.literal('ok') })) {}
class ReadyDto extends dtoOf(
  z.object({ status: z.literal('ok'), redis: z.enum(['up', 'away']), leader: z.boolean() }),
) {}

@ApiTags('health')
@Controller('health')
export class HealthApi {
  constructor(
    private readonly database: Database,
    private readonly redis: RedisConnection,
    private readonly leadership: Leadership,
    private readonly gracefulShutdown: GracefulShutdown,
  ) {}

  @Get('live')
  @Route({ id: 'health.live', access: 'open', summary: 'Whether the process runs', answers: LiveDto })
  live(): LiveDto {
    return { status: 'ok' };
  }

  /** Builds are accepted without Redis, so an instance is ready while Redis is unavailable. */
  @Get('ready')
  @Route({ id: 'health.ready', access: 'open', summary: 'Whether this instance can accept builds', answers: ReadyDto })
  ready(): ReadyDto {
    if (this.gracefulShutdown.begun) throw new Problem(503, 'stopping', 'This instance is stopping.').retryAfter(1);
    this.database.requireAvailable();
    return { status: 'ok', redis: this.redis.ready ? 'up' : 'away', leader: this.leadership.leading };
  }
}
