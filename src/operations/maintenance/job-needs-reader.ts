import { Injectable } from '@nestjs/common';
import { In, IsNull } from 'typeorm';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { describeNeed, meetsNeed, type Need } from '../../fleet/capabilities/needs';
import { Job, JobVersion } from '../../jobs/job.entity';
import { couldRun, needsOfBuild, pluginsOf, usesOf } from '../../jobs/controller-fit';
import { Database } from '../../platform/database/database';
import { digest } from '../../platform/crypto/digest';
import { TtlCache } from '../../platform/util/ttl-cache';

const CACHE_MS = 2000;
const JAVA = ['jdk', 'java', 'jre'];

export interface JobNeeds {
  job: Pick<Job, 'name' | 'tenant'>;
  version: JobVersion;
  needs: Need[];
}

/** A tool's group is its release, such as JDK 17 or Go 1.20. A job that asks for more is judged by itself. */
function capabilityGroupsOf({ capabilities: { languages, tools } }: Controller): Need[] {
  const release = (name: string, version: string) =>
    (JAVA.includes(name) ? /^\D*(1\.)?\d+/ : /^\D*\d+(\.\d+)?/).exec(version)?.[0] ?? version;
  return [
    ...languages.map((name): Need => ({ kind: 'language', name })),
    ...Object.entries(tools).flatMap(([name, versions]) =>
      versions.map((version): Need => ({ kind: 'tool', name, ranges: [release(name, version)] })),
    ),
  ];
}

/**
 * What the fleet would lack with only `others`, in words that follow the controller's name. Null if nothing. With
 * `returning`, only what one of those will bring back counts.
 */
export function coverageGapWithout(
  controller: Controller,
  others: Controller[],
  jobs: JobNeeds[],
  returning?: Controller[],
): string | null {
  const lacks = (has: (it: Controller) => boolean) => !others.some(has) && (returning?.some(has) ?? true);
  if (lacks(() => true)) return 'is the only controller in service';
  const label = controller.capabilities.labels.find((it) =>
    lacks(({ capabilities }) => capabilities.labels.includes(it)),
  );
  if (label) return `is the only one in service with the label ${label}`;
  const group = capabilityGroupsOf(controller).find((need) =>
    lacks(({ capabilities }) => meetsNeed(capabilities, need)),
  );
  if (group) return `is the only one in service with ${describeNeed(group)}`;
  const stranded = jobs.find((it) => couldRun(controller, it) && lacks((other) => couldRun(other, it)));
  return stranded ? `is the only one in service that can run the job "${stranded.job.name}"` : null;
}

/** What the fleet's jobs need. */
@Injectable()
export class JobNeedsReader {
  private readonly cache = new TtlCache<null, JobNeeds[]>(CACHE_MS);

  constructor(private readonly database: Database) {}

  cached(): Promise<JobNeeds[]> {
    return this.cache.get(null, () => this.read());
  }

  /** One of each set of jobs that need the same. */
  async read(): Promise<JobNeeds[]> {
    const { manager } = this.database;
    const jobs = await manager.findBy(Job, { disabled: false, deletedAt: IsNull() });
    const versions = await manager.findBy(JobVersion, { id: In(jobs.map(({ versionId }) => versionId)) });
    const byId = new Map(versions.map((version) => [version.id, version]));
    const distinct = new Map<string, JobNeeds>();
    for (const job of jobs) {
      const version = byId.get(job.versionId) as JobVersion;
      const subject = { job, version, needs: needsOfBuild(version) };
      const folder = job.name.replace(/[^/]*$/, '');
      distinct.set(
        digest(job.tenant, folder, subject.needs, version.policy.slots, pluginsOf(subject), usesOf(version)),
        subject,
      );
    }
    return [...distinct.values()];
  }
}
