import { type ExecutionContext, Injectable } from '@nestjs/common';
import { ThrottlerGuard, type ThrottlerLimitDetail } from '@nestjs/throttler';
import type { CallerRequest } from '../http/caller';
import { Problem } from '../http/problem';

export const overRateLimit = (limit: number, seconds: number): Problem =>
  new Problem(429, 'rate_limited', `This token is over its limit of ${limit} requests a second.`).retryAfter(seconds);

const getTracker = ({ caller }: Pick<CallerRequest, 'caller'>) => `token:${caller?.tokenId ?? 'admin'}`;
/** The throttler's own key would count each route apart. */
const generateKey = (_context: ExecutionContext, tracker: string) => tracker;

/** One limit for each token, over all routes. Runs after the bearer guard. */
@Injectable()
export class RateLimitGuard extends ThrottlerGuard {
  /** No route has a limit of its own, so this leaves out the search for `@Throttle`, which slows every submission. */
  override async canActivate(context: ExecutionContext): Promise<boolean> {
    const [throttler] = this.throttlers;
    if (!throttler?.limit || !context.getArgByIndex<CallerRequest>(0).caller) return true;
    const [limit, ttl] = [Number(throttler.limit), Number(throttler.ttl)];
    return this.handleRequest({ context, throttler, limit, ttl, blockDuration: ttl, getTracker, generateKey });
  }

  protected override async throwThrottlingException(
    _context: ExecutionContext,
    detail: ThrottlerLimitDetail,
  ): Promise<void> {
    throw overRateLimit(detail.limit, detail.timeToBlockExpire);
  }
}
