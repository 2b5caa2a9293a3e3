import { Injectable } from '@nestjs/common';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { type Caller, listedTenant } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { TenantsRepository } from '../../gateway/tenants/tenants.repository';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { NameDictionary, type NamesByNumber } from './facts/name-dictionary';
import { type ReportedJob, ReportScopeQueries } from './report-scope.queries';
import type { ReportQuery } from './reports.dto';

/** What a report covers: what the caller may see and has asked for. */
export interface ReportScope {
  /** Undefined for all tenants. */
  tenant?: string;
  /** Includes deleted jobs. */
  jobs: ReportedJob[];
  /** The controller's number in `names`. Undefined for all controllers. */
  controller?: number;
  names: NamesByNumber;
}

/** Turns a report's filters into a `ReportScope`, and checks that the caller may use them. */
@Injectable()
export class ScopeResolver {
  constructor(
    private readonly queries: ReportScopeQueries,
    private readonly tenants: TenantsRepository,
    private readonly fleet: FleetService,
    private readonly nameDictionary: NameDictionary,
  ) {}

  /**
   * Call this after reading the facts, so that the scope knows every job and name that they refer to. A filter that
   * matches nothing is refused.
   */
  async resolve(caller: Caller, query: ReportQuery): Promise<ReportScope> {
    const tenant = await this.tenantOf(caller, query.tenant);
    const jobs = await this.jobsOf(tenant, query.job);
    if (!query.controller) return { tenant, jobs, names: await this.nameDictionary.readAll() };

    const isWanted = (name: string) => jobNameKey(name) === jobNameKey(String(query.controller));
    const registered = (await this.fleet.all()).find(({ name }) => isWanted(name));
    if (registered) await this.nameDictionary.controllerNumber(registered.name);
    const names = await this.nameDictionary.readAll();
    const [controller] = [...names.controllers].find(([, name]) => isWanted(name)) ?? [];
    if (!controller) throw Problem.notFound(`controller "${query.controller}"`);
    return { tenant, jobs, controller, names };
  }

  private async tenantOf(caller: Caller, asked?: string): Promise<string | undefined> {
    if (!asked) return listedTenant(caller);
    const { operator, tenant } = caller;
    if (!operator && asked !== tenant)
      throw Problem.field('tenant', `may be another than "${tenant}" only for an operator`, 403, 'forbidden');
    if (!(await this.tenants.find(asked))) throw Problem.notFound(`tenant "${asked}"`);
    return asked;
  }

  private async jobsOf(tenant?: string, asked?: string): Promise<ReportedJob[]> {
    const jobs = await this.queries.jobsOf(tenant);
    if (!asked) return jobs;
    const folder = `${jobNameKey(asked)}/`;
    const wanted = jobs.filter(({ name }) => `${jobNameKey(name)}/`.startsWith(folder));
    if (wanted.length === 0) throw Problem.notFound(`job or folder "${asked}"`);
    return wanted;
  }
}
