import { type ExecutionContext, Inject, Injectable } from '@nestjs/common';
import { ThrottlerGuard, type ThrottlerLimitDetail } from '@nestjs/throttler';
import { Settings } from '../../platform/config/settings';
import type { CallerRequest } from '../http/caller';
import { Problem } from '../http/problem';

export const overRateLimit = (limit: number, seconds: number): Problem =>
  new Problem(429, 'rate_limited', `This token is over its limit of ${limit} requests a second.`).retryAfter(seconds);

/** One limit for each token, over all routes. Runs after the bearer guard. */
@Injectable()
export class RateLimitGuard extends ThrottlerGuard {
  @Inject() private readonly settings!: Settings;

  protected override async shouldSkip(context: ExecutionContext): Promise<boolean> {
    return this.settings.env.JSCHED_RATE_LIMIT === 0 || !context.getArgByIndex<CallerRequest>(0).caller;
  }

  protected override async getTracker({ caller }: Pick<CallerRequest, 'caller'>): Promise<string> {
    return `token:${caller?.tokenId ?? 'admin'}`;
  }

  /** The default key is a hash that includes the route. */
  protected override generateKey(_context: ExecutionContext, tracker: string): string {
    return tracker;
  }

  protected override async throwThrottlingException(
    _context: ExecutionContext,
    detail: ThrottlerLimitDetail,
  ): Promise<void> {
    throw overRateLimit(detail.limit, detail.timeToBlockExpire);
  }
}
