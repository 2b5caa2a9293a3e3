import type { CallerDto } from '../../gateway/tenants/tenants.dto';
import { Failure } from '../../platform/commands/failure';
import type { ApiClient } from '../client/api-client';
import { Faults } from '../faults';
import { belongsToTenant, pathOf } from '../shapes';
import type { Output } from '../terminal/output';
import { planHeading, planText } from '../terminal/plan-text';
import { ApplyPlanner, type ApplyStep, noteApiError } from './apply-planner';
import { findClashes } from './clashes';
import { type Declaration, readDeclarations } from './declarations';

/* What `jsched apply` does: read the files, plan every change, and then save the changes in order. */

const UNTOUCHED = 'Nothing was applied.';

/** The fields with remarks that the API may return for a saved controller or webhook. */
interface Saved {
  problem?: string | null;
  warnings?: string[];
  secret?: string;
}

const titleOf = ({ title, tenant }: Declaration) => (tenant ? `${title} (tenant ${tenant})` : title);

function remarksOn({ problem, warnings = [], secret }: Saved, { name }: Declaration, tenant: string): string[] {
  const take = `Its secret is not printed. To take one: jsched webhooks rotate "${name}" --tenant ${tenant}`;
  return [...(problem ? [`It is not up: ${problem}.`] : []), ...warnings, ...(secret ? [take] : [])];
}

function report(output: Output, planner: ApplyPlanner, steps: ApplyStep[], dryRun: boolean): void {
  const count = (action: string) => steps.filter(({ plan }) => plan.action === action).length;
  const summary = dryRun
    ? `${count('create')} to create, ${count('update')} to change, ${count('none')} unchanged. ${UNTOUCHED}`
    : `${count('create')} created, ${count('update')} changed, ${count('none')} unchanged.`;
  const lines = steps
    .filter(({ plan }) => plan.action !== 'none')
    .map(({ declaration, plan }) => (dryRun ? planText : planHeading)(titleOf(declaration), plan));
  const items = steps.map(({ declaration, plan }) => {
    const { kind, name } = declaration;
    return { kind, name, tenant: belongsToTenant(kind) ? planner.tenantOf(declaration) : null, ...plan };
  });
  output.result({ dryRun, items }, lines.join('\n'), summary);
}

/** Checks all that the files declare, and only then saves what differs. */
export async function apply(api: ApiClient, output: Output, paths: string[], dryRun: boolean): Promise<void> {
  const faults = new Faults();
  const declarations = await readDeclarations(paths, faults);
  faults.throwIfAny(UNTOUCHED);
  if (declarations.length === 0) throw new Failure(`Nothing is declared in ${paths.join(' or ')}.`);

  // --tenant may name a tenant that these files are about to make.
  const caller = await api.get<CallerDto>('/me', { tenant: '' });
  const tenant = api.tenant?.toLowerCase() ?? caller.tenant;
  findClashes(declarations, tenant, faults);
  const planner = new ApplyPlanner(api, caller, tenant, faults);
  const steps = await planner.plan(declarations);
  faults.throwIfAny(UNTOUCHED);
  if (dryRun) return report(output, planner, steps, true);

  const changes = steps.filter(({ plan }) => plan.action !== 'none');
  for (const [index, { declaration }] of changes.entries()) {
    const { kind, name, body, etag } = declaration;
    const request = { body, etag, tenant: planner.tenantOf(declaration) };
    try {
      const saved = await api.put<Saved>(pathOf(kind, name), request);
      for (const remark of remarksOn(saved, declaration, request.tenant))
        output.note(`${declaration.title}: ${remark}`);
    } catch (error) {
      noteApiError(error, declaration, faults);
      if (index > 0) report(output, planner, changes.slice(0, index), false);
      faults.throwIfAny(`Stopped after ${index} of ${changes.length} changes. Applying again makes the rest.`);
    }
  }
  report(output, planner, steps, false);
}
