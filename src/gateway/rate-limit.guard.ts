import { type ExecutionContext, Injectable } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { ThrottlerGuard, type ThrottlerLimitDetail } from '@nestjs/throttler';
import { Settings } from '../platform/settings';
import type { CallerRequest } from './caller';
import { Counters } from './counters';
import { Problem } from './problem';

const callerOf = (context: ExecutionContext) => context.switchToHttp().getRequest<CallerRequest>().caller;

export const overRateLimit = (limit: number, seconds: number): Problem =>
  new Problem(429, 'rate_limited', `This token is over its limit of ${limit} requests a second.`).retryAfter(seconds);

/** One limit for each token, over all routes. Runs after the bearer guard. */
@Injectable()
export class RateLimitGuard extends ThrottlerGuard {
  constructor(settings: Settings, counters: Counters, reflector: Reflector) {
    const limit = settings.env.JSCHED_RATE_LIMIT;
    super(
      {
        throttlers: [{ ttl: 1000, limit }],
        skipIf: (context) => limit === 0 || !callerOf(context),
        getTracker: (_, context) => String(callerOf(context)?.tokenId ?? 'admin'),
        generateKey: (_, tracker) => `token:${tracker}`,
      },
      counters,
      reflector,
    );
  }

  protected override throwThrottlingException(_: ExecutionContext, detail: ThrottlerLimitDetail): Promise<void> {
    throw overRateLimit(detail.limit, detail.timeToBlockExpire);
  }
}
