import { describeNeed, meetsNeed, type Need } from '../../fleet/capabilities/needs';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { couldRun } from '../../jobs/controller-fit';
import type { Job } from '../../jobs/job.entity';
import type { JobVersion } from '../../jobs/versions/job-version.entity';

const JAVA = ['jdk', 'java', 'jre'];

export interface JobNeeds {
  job: Pick<Job, 'name' | 'tenant'>;
  version: JobVersion;
  needs: Need[];
}

/** The controller's languages, and its tools by release, such as JDK 17 or Go 1.20. Narrower needs are checked job by job. */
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
 * What only `controller` offers and none of `others` does, in words that follow its name. Null if there is nothing. With
 * `returning`, a gap counts only if one of those controllers will close it when it is back in service.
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
