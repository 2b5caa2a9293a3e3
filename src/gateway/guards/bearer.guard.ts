import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { basicCredentials } from '../http/basic-credentials';
import type { CallerRequest } from '../http/caller';
import { Problem } from '../http/problem';
import { checkAccess, ROUTE, type RouteInfo } from '../http/route';
import { Authenticator } from './authenticator';

/** Finds out who calls, and refuses a caller whom the route doesn't allow. */
@Injectable()
export class BearerGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly authenticator: Authenticator,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const route = this.reflector.get<RouteInfo | undefined>(ROUTE, context.getHandler());
    if (!route) return false;
    if (route.access === 'open') return true;

    const request = context.switchToHttp().getRequest<CallerRequest>();
    const { authorization = '' } = request.headers;
    if (route.anonymous && !authorization) return true;
    const basic = route.basic && basicCredentials(authorization);
    const token = basic?.token ?? /^bearer\s+(\S+)\s*$/i.exec(authorization)?.[1];
    if (!token) {
      const how = route.basic
        ? 'as the password of Basic authentication'
        : 'in the header "Authorization: Bearer <token>"';
      throw new Problem(401, 'unauthorized', `Send a token ${how}.`);
    }
    const caller = await this.authenticator.identify(token, request.ip);
    checkAccess(caller, route.access);
    const tenant = String(request.headers['x-tenant'] ?? '').toLowerCase();
    request.caller = tenant ? await this.authenticator.actIn(caller, tenant) : caller;
    return true;
  }
}
