import { Injectable } from '@nestjs/common';
import type { GitSource } from '../../jenkins/job-xml/facts/git-source';
import { type PushFilter, RESULT_THRESHOLDS, wantsPushes } from '../../jenkins/job-xml/facts/job-triggers';
import { regexIn } from '../../jenkins/syntax/branch-spec';
import { javaRegex } from '../../jenkins/syntax/java-regex';
import type { Job } from '../../jobs/job.entity';
import { JobsService } from '../../jobs/jobs.service';
import { readConfigForRequest } from '../../jobs/read-config-for-request';
import type { LinkEnd } from '../../jobs/trigger-index/job-link.entity';
import { triggersOfVersion } from '../../jobs/trigger-index/trigger-index';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { PushSecretsService } from './push-secrets.service';
import { TimeZonesService } from './time-zones.service';
import type { TriggersDto } from './triggers.dto';
import { TriggersQueries } from './triggers.queries';

const TICKS_SHOWN = 5;

function pushProblems(sources: GitSource[], filter: PushFilter | null, tenant: string, hasSecret: boolean): string[] {
  const unknown = sources
    .flatMap(({ remotes, branches }) => [...remotes.map(({ url }) => url), ...branches])
    .filter((text) => /\$[\w{]/.test(text));
  const unreadable = [...sources.flatMap(({ branches }) => branches.map(regexIn)), filter?.regex].filter(
    (regex) => regex && !javaRegex(regex),
  );
  return [
    ...(hasSecret ? [] : [`No push is taken until "jsched tenants push-secret ${tenant}" has set a secret.`]),
    ...(sources.length > 0 ? [] : ['It waits for pushes, but no git repository can be read from its config.xml.']),
    ...unknown.map((text) => `No push matches "${text}", whose variable is no parameter with a default.`),
    ...unreadable.map((regex) => `No push matches "${regex}", as only Java can read that regular expression.`),
  ];
}

/** Shows a job's triggers: what starts its builds, and which jobs they start. */
@Injectable()
export class TriggerViews {
  constructor(
    private readonly database: Database,
    private readonly queries: TriggersQueries,
    private readonly jobs: JobsService,
    private readonly versions: JobVersionsService,
    private readonly pushSecrets: PushSecretsService,
    private readonly zones: TimeZonesService,
    private readonly clock: Clock,
  ) {}

  async show(tenant: string, name: string): Promise<TriggersDto> {
    const job = await this.jobs.find(tenant, name);
    const version = await this.versions.getUncached(job.versionId, this.database);
    const triggers = triggersOfVersion(version, job.name);
    const address = wantsPushes(triggers) ? await this.pushSecrets.show(tenant) : null;
    const sources = address ? version.facts.sources : [];
    const noted = await this.queries.problemsOf(job.id);
    const timeZone = await this.zones.zoneOf(job.id);
    return {
      job: job.name,
      on: job.triggersSince !== null,
      timers: triggers.timers,
      timeZone,
      nextTicks: job.triggersSince && !job.disabled ? await this.ticksOf(job, timeZone) : [],
      pushUrl: address?.url ?? null,
      repositories: sources.flatMap(({ remotes, branches, own }) =>
        remotes.map(({ url }) => ({ url, branches, pinned: own })),
      ),
      upstream: await this.linksOf(job, 'upstream'),
      downstream: await this.linksOf(job, 'downstream'),
      problems: [
        ...noted.map(({ message }) => message),
        ...(address ? pushProblems(sources, triggers.pushFilter, tenant, address.isSet) : []),
        ...triggers.unsupported.map((what) => `The scheduler does not take over "${what}".`),
      ],
    };
  }

  private async ticksOf({ id, tenant, name }: Job, zone: string): Promise<string[]> {
    const timer = await this.queries.timersOf(id);
    if (!timer) return [];
    return readConfigForRequest(tenant, 'ticksOf', timer.specs, name, zone, this.clock.now(), TICKS_SHOWN);
  }

  /** Of several links to one job, the most lenient is shown. */
  private async linksOf({ id }: Job, towards: LinkEnd): Promise<TriggersDto['upstream']> {
    const links = await this.queries.linksOf(id, towards);
    return [...new Map(links.map((link) => [link.job ?? link.name, link]))]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, { job, threshold, triggersSince }]) => ({
        job: name,
        threshold: RESULT_THRESHOLDS[threshold] ?? 'SUCCESS',
        state: job === null ? 'missing' : triggersSince ? 'on' : 'off',
      }));
  }
}
