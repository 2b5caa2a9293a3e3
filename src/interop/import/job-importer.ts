import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { type Requirements, requiresInput } from '../../fleet/capabilities/capabilities';
import { ControllerProvisioner } from '../../fleet/controllers/controller-provisioner';
import { FleetService } from '../../fleet/controllers/fleet.service';
import type { Caller } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { pushUrlOf } from '../../intake/triggers/push-secrets.service';
import { TimeZonesService } from '../../intake/triggers/time-zones.service';
import { COMPUTED_NAME } from '../../jenkins/job-xml/facts/job-assumptions';
import type { JobFacts } from '../../jenkins/job-xml/facts/job-facts';
import { triggersOf } from '../../jenkins/job-xml/facts/job-triggers';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { JobEditor } from '../../jobs/job-editor';
import type { Job } from '../../jobs/job.entity';
import { JobBody, type JobPolicy } from '../../jobs/jobs.dto';
import { JobsRepository } from '../../jobs/jobs.repository';
import { readConfigForRequest } from '../../jobs/read-config-for-request';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { orderRuleOf } from '../../jobs/versions/order-of-version';
import { Settings } from '../../platform/config/settings';
import type { Transaction } from '../../platform/database/transaction';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { chooseSide } from './choose-side';
import { fleetFindings } from './fleet-findings';
import type { ImportBody, ImportDto } from './import.dto';
import { type ImportedJob, ImportQueries } from './import.queries';
import { ImportsService } from './imports.service';
import { jobFindings } from './job-findings';
import { allLabels, proposeRequires } from './propose-requires';

/** A job of the same name that the scheduler has already. */
interface ExistingJob {
  job: Job;
  number: number;
  policy: JobPolicy;
  xml: string;
}

const { configXml: _, ...DEFAULT_POLICY } = JobBody.schema.parse({ configXml: '' });

/** Proposed requirements that exceed the limits are left out. */
const proposalFor = ({ facts }: { facts: JobFacts }) =>
  requiresInput.safeParse(proposeRequires(facts.uses.installations)).data ?? {};

/** Imports one job of another Jenkins, and reports what about it needs attention. */
@Injectable()
export class JobImporter {
  constructor(
    private readonly imports: ImportsService,
    private readonly queries: ImportQueries,
    private readonly jobs: JobsRepository,
    private readonly versions: JobVersionsService,
    private readonly editor: JobEditor,
    private readonly fleet: FleetService,
    private readonly provisioner: ControllerProvisioner,
    private readonly zones: TimeZonesService,
    private readonly schedulingConfig: SchedulingConfigService,
    private readonly settings: Settings,
  ) {}

  async import(caller: Caller, name: string, body: ImportBody, dryRun: boolean): Promise<ImportDto> {
    const { tenant } = caller;
    const imported = await this.queries.findBySourceName(tenant, name);
    const nameHere = imported?.job ?? name;
    const existing = await this.findExisting(tenant, nameHere);
    const { digest, ...theirs } = await readConfigForRequest(tenant, 'readImported', body.configXml);
    const side =
      existing &&
      chooseSide(await readConfigForRequest(tenant, 'settingsDigestOf', existing.xml), digest, imported, body);
    const ours = side === 'ours' ? existing : null;
    const { facts, assumes } = await readConfigForRequest(tenant, 'readFactsAndAssumptions', (ours ?? theirs).xml);
    const policy = ours?.policy ?? (await this.policyFor(tenant, proposalFor({ facts }), existing, Boolean(imported)));

    const stage = imported?.stage ?? 'imported';
    let action: ImportDto['action'] = 'keep';
    if (stage === 'imported' || (stage === 'leaving' && !ours)) {
      // In this stage the cut-over may have disabled the job at the source, and that must not be imported.
      const configXml =
        stage === 'leaving'
          ? await readConfigForRequest(tenant, 'plainJob', theirs.xml, imported?.staysDisabled ?? false)
          : (ours ?? theirs).xml;
      const job = { ...policy, configXml, ...(!imported && { triggers: false }) };
      const done = dryRun
        ? (await this.editor.plan(tenant, nameHere, job)).action
        : await this.save(caller, nameHere, job, { name, digest, ...body }, existing);
      if (!ours) action = done;
    }

    const hasOriginal = !imported?.adoptedBy && jobNameKey(nameHere) === jobNameKey(name);
    const potential = (await this.provisioner.potentialControllers()).map(({ controller }) => controller);
    const { controllers, findings: ofFleet } = fleetFindings([...(await this.fleet.all()), ...potential], {
      job: { name: nameHere, tenant },
      version: { policy, facts },
      original: hasOriginal ? body.source : null,
    });
    const config = await this.schedulingConfig.current();
    const ofJob = jobFindings({
      unstatedCategories: config.unstatedCategories(tenant, orderRuleOf({ facts, learned: null }, 'throttle')),
      assumes,
      triggers: triggersOf(facts.triggers, nameHere),
      zoneKnown: Boolean(body.timeZone ?? (existing && (await this.zones.ownZoneOf(existing.job.id)))),
      emptied: ours ? [] : theirs.emptied,
      inherits: body.inherits,
      jenkinsUrl: `${this.settings.publicUrl}/jenkins`,
      pushUrl: pushUrlOf(this.settings, tenant),
      tenant,
    });
    const findings = [...ofFleet, ...ofJob];
    const has = (level: string) => findings.some((finding) => finding.level === level);
    const labels = allLabels([
      ...new Set([facts.assignedNode ?? [], policy.requires.labels || [], facts.nodes?.labels ?? []].flat()),
    ]);
    return {
      name,
      action,
      stage,
      kind: facts.kind,
      verdict: has('blocks') ? 'blocked' : has('attention') ? 'attention' : 'ready',
      requires: { ...policy.requires, ...(labels && { labels }) },
      nextBuildNumber: Math.max(existing?.job.nextNumber ?? 1, stage === 'imported' ? body.nextBuildNumber : 1),
      controllers,
      findings,
    };
  }

  /** Requirements follow the source until someone sets them here. The rest of an existing job's policy always stays. */
  private async policyFor(
    tenant: string,
    requires: Requirements,
    existing: ExistingJob | null,
    wasImported: boolean,
  ): Promise<JobPolicy> {
    if (!existing) return { ...DEFAULT_POLICY, onLoss: await this.editor.defaultOnLoss(tenant, 'never'), requires };
    if (!wasImported) return existing.policy;
    const { facts, assumes } = await readConfigForRequest(tenant, 'readFactsAndAssumptions', existing.xml);
    const proposed = proposalFor({ facts });
    // Earlier releases also proposed the labels of the job's steps.
    const labels = allLabels(assumes.agentLabels.filter((label) => label !== COMPUTED_NAME));
    const isAsProposed = [proposed, { ...proposed, labels }].some((it) =>
      isDeepStrictEqual(existing.policy.requires, it),
    );
    return isAsProposed ? { ...existing.policy, requires } : existing.policy;
  }

  private async save(
    caller: Caller,
    nameHere: string,
    job: JobBody,
    { name, source, digest, nextBuildNumber, timeZone }: Pick<ImportedJob, 'name' | 'digest'> & ImportBody,
    existing: ExistingJob | null,
  ): Promise<ImportDto['action']> {
    const also = async (tx: Transaction, jobId: number) => {
      if (existing && existing.job.id !== jobId)
        throw new Problem(409, 'import_conflict', `"${nameHere}" was replaced meanwhile. Import it again.`);
      await this.imports.record(tx, { jobId, tenant: caller.tenant, name, source, digest });
      await this.jobs.raiseNumber(tx, jobId, nextBuildNumber);
      if (timeZone) await this.zones.setOwnZone(jobId, timeZone, tx);
    };
    const saved = await this.editor.save(caller, nameHere, job, { also });
    return !existing ? 'create' : saved.version === existing.number ? 'none' : 'update';
  }

  private async findExisting(tenant: string, name: string): Promise<ExistingJob | null> {
    const job = await this.jobs.findByName(tenant, name);
    if (!job) return null;
    const { number, policy } = await this.versions.get(job.versionId);
    return { job, number, policy, xml: await this.versions.configXml(job.versionId) };
  }
}
