import { type CallHandler, type ExecutionContext, Injectable, type NestInterceptor } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { concatMap, type Observable } from 'rxjs';
import { Clock } from '../../platform/database/clock';
import { HIDDEN } from '../../platform/text/hidden';
import { DEFAULT_TENANT } from '../http/access';
import type { Caller, CallerRequest } from '../http/caller';
import { slug } from '../http/fields';
import { isForTenants, ROUTE, type RouteInfo } from '../http/route';
import { AuditRepository } from './audit.repository';

/** Fields that may hold a secret. A job's text is kept in its versions, and the entry names the version. */
const UNRECORDED = new Set([
  'apiToken',
  'password',
  'secret',
  'key',
  'configXml',
  'caCertificate',
  'parameters',
  'template',
]);

/** The tenant in whose trail a change is recorded. A route for operators acts on the fleet, whatever `X-Tenant` says. */
export function trailOf({ access, aboutTenant }: RouteInfo, { tenant }: Caller, params: { name?: string }): string {
  if (aboutTenant) return slug.parse(params.name);
  return isForTenants(access) ? tenant : DEFAULT_TENANT;
}

/** Records every change that a route made, so that a new route can't be forgotten. */
@Injectable()
export class AuditService implements NestInterceptor {
  constructor(
    private readonly reflector: Reflector,
    private readonly repository: AuditRepository,
    private readonly clock: Clock,
  ) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const request = context.switchToHttp().getRequest<CallerRequest>();
    const route = this.reflector.get<RouteInfo>(ROUTE, context.getHandler());
    if (['GET', 'HEAD'].includes(request.method)) return next.handle();
    return next
      .handle()
      .pipe(concatMap((answer: object | undefined) => this.record(route, request, answer).then(() => answer)));
  }

  private async record(
    route: RouteInfo,
    request: CallerRequest,
    answer: { id?: number; name?: string; version?: unknown } = {},
  ): Promise<void> {
    const { caller, body, params, change, affectedTenants = [] } = request;
    if (!caller) return;
    const given = Object.entries((change ? change.details : body) ?? {}).map(
      ([field, value]) => [field, UNRECORDED.has(field) ? HIDDEN : value] as const,
    );
    const entry = {
      at: this.clock.now(),
      tenant: trailOf(route, caller, params as object),
      actor: caller.name,
      tokenId: caller.tokenId,
      action: route.id,
      target: (
        change?.target ??
        (Object.values(params as object).join(' ') || String(answer.id ?? answer.name ?? ''))
      ).slice(0, 600),
      details: { ...Object.fromEntries(given), ...(typeof answer.version === 'number' && { version: answer.version }) },
      requestId: request.id,
      address: request.ip.slice(0, 64),
    };
    const others = [...affectedTenants]
      .filter(([tenant]) => tenant !== entry.tenant)
      .map(([tenant, details]) => ({ ...entry, tenant, details }));
    try {
      await this.repository.insert([entry, ...others]);
    } catch (err) {
      // The change is made, so its caller is told so; the log keeps the entry.
      request.log.error({ err, entry }, 'an audit entry could not be stored');
    }
  }
}
