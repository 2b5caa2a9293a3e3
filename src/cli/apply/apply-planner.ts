import { randomUUID } from 'node:crypto';
import type { ControllerDto } from '../../fleet/controllers/controllers.dto';
import type { Plan } from '../../gateway/http/plan';
import { type CallerDto, TENANT_DEFAULTS } from '../../gateway/tenants/tenants.dto';
import { EXIT, Failure } from '../../platform/commands/failure';
import type { ApiClient } from '../client/api-client';
import { ApiError } from '../client/api-error';
import type { Faults } from '../faults';
import { belongsToTenant, pathOf } from '../shapes';
import type { Declaration } from './declarations';

export interface ApplyStep {
  declaration: Declaration;
  plan: Plan;
}

/** Notes the API's error for a declaration, at the lines that it is about. */
export function noteApiError(error: unknown, declaration: Declaration, faults: Faults): void {
  if (!(error instanceof Failure)) throw error;
  const errors = error instanceof ApiError ? error.errors : [];
  for (const each of errors) faults.add(...declaration.locate(each), error.exitCode);
  if (errors.length > 0) return;
  const field = error.exitCode === EXIT.notFound ? 'tenant' : undefined;
  faults.add(declaration.placeOf(field), `${declaration.title}: ${error.message}`, error.exitCode);
}

/** Hides the values that came from the environment. Any of them may be a secret, such as a key in a webhook's URL. */
function withoutSecrets({ action, changes }: Plan, { variables }: Declaration): Plan {
  const hidden = changes.map((change) => {
    const names = variables.get(change.field)?.map((name) => `\${${name}}`);
    if (!names) return change;
    return { ...change, before: change.before === null ? null : '********', after: `from ${names.join(', ')}` };
  });
  return { action, changes: hidden };
}

/**
 * The API keeps a tenant's settings that a request leaves out, but in a file a missing setting means its default. Only
 * `disabled` and `shared` keep their values when a file omits them.
 */
const withDefaults = (declaration: Declaration): Declaration =>
  declaration.kind === 'tenant' ? { ...declaration, body: { ...TENANT_DEFAULTS, ...declaration.body } } : declaration;

/** Asks the scheduler what each declaration would change, which also validates the declaration. */
export class ApplyPlanner {
  private readonly newTenants = new Set<string>();

  constructor(
    private readonly api: ApiClient,
    private readonly caller: CallerDto,
    private readonly tenant: string,
    private readonly faults: Faults,
  ) {}

  /** Tenants must come before what belongs to them. */
  async plan(declarations: Declaration[]): Promise<ApplyStep[]> {
    const steps: ApplyStep[] = [];
    for (const written of declarations) {
      try {
        const declaration = await this.withAddress(withDefaults(written));
        const plan = await this.planOne(declaration);
        if (declaration.kind === 'tenant' && plan.action === 'create')
          this.newTenants.add(declaration.name.toLowerCase());
        steps.push({ declaration, plan: withoutSecrets(plan, declaration) });
      } catch (error) {
        if (error instanceof Failure && error.exitCode === EXIT.unavailable) throw error;
        noteApiError(error, written, this.faults);
      }
    }
    return steps;
  }

  /** The tenant that a declaration's requests act in. */
  tenantOf({ kind, tenant = this.tenant }: Declaration): string {
    return belongsToTenant(kind) ? tenant : this.caller.tenant;
  }

  /** A controller that enrols chooses its own address and user, so a file may leave them out. */
  private async withAddress(declaration: Declaration): Promise<Declaration> {
    const { kind, name, body } = declaration;
    if (kind !== 'controller' || (body.url && body.username)) return declaration;
    const request = { tenant: this.caller.tenant };
    const known = await this.api.get<ControllerDto>(pathOf(kind, name), request).catch((error: unknown) => {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
      if (!body.url) throw new Failure('needs a url, as no controller of that name is registered or has enrolled.');
    });
    return known
      ? { ...declaration, etag: known.etag, body: { url: known.url, username: known.username, ...body } }
      : declaration;
  }

  private async planOne(declaration: Declaration): Promise<Plan> {
    const { kind, name, body } = declaration;
    const ask = (tenant: string, as = name) => this.api.post<Plan>(`${pathOf(kind, as)}/plan`, { body, tenant });
    const tenant = this.tenantOf(declaration);
    if (!this.newTenants.has(tenant)) return ask(tenant);

    // A tenant that is yet to be made can't be acted in, so the caller's own stands in for it.
    const plan = await ask(this.caller.tenant);
    if (plan.action === 'create') return plan;
    if (kind !== 'job') return ask(this.caller.tenant, randomUUID());
    throw new Failure(`name is taken in the tenant "${this.caller.tenant}", and names are fleet-wide.`, EXIT.conflict);
  }
}
