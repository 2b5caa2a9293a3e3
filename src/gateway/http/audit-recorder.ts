import { type CallHandler, type ExecutionContext, Injectable, type NestInterceptor } from '@nestjs/common';
import type { Observable } from 'rxjs';

/** Records what a route changed. The audit module implements it. */
export abstract class AuditRecorder implements NestInterceptor {
  abstract intercept(context: ExecutionContext, next: CallHandler): Observable<unknown>;
}

/** `Route` puts this on the audited routes. A global interceptor would take an eighth of a submission's time. */
@Injectable()
export class AuditInterceptor implements NestInterceptor {
  constructor(private readonly auditRecorder: AuditRecorder) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    return this.auditRecorder.intercept(context, next);
  }
}
