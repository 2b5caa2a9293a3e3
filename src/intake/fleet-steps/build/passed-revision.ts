import { z } from 'zod';
import type { PassedRevision } from '../../../builds/lifecycle/cause';
import { jobXmlThreads } from '../../../jenkins/job-xml/job-xml-threads';
import type { Job } from '../../../jobs/job.entity';
import type { ParameterValues } from '../../../jobs/parameters';
import type { JobVersion } from '../../../jobs/versions/job-version.entity';
import { StepFailure } from '../fleet-step';

/* Parameterized Trigger's "Pass-through Git Commit that was built". The child is pinned to it as to a pushed commit. */

export const builtRevision = z.object({
  commit: z.string().regex(/^[\da-f]{40,64}$/),
  /** As the git plugin names them. */
  branches: z.array(z.string().max(2048)).max(1000),
});

/** The ref on the server that a name such as `origin/main` stands for. None for "detached", or what no ref is called. */
export function refOf(branch: string): string | undefined {
  const [, tag, name] = /^(?:refs\/remotes\/)?[^/]+\/(tags\/)?([^\s:^~?*[\\]+)$/.exec(branch) ?? [];
  return name && `refs/${tag ?? 'heads/'}${name}`;
}

/** Undefined for a job that checks nothing out of git. */
export async function revisionForChild(
  { commit, branches }: z.infer<typeof builtRevision>,
  { job, version, configXml }: { job: Job; version: JobVersion; configXml: string },
  values: ParameterValues,
): Promise<PassedRevision | undefined> {
  const instead = 'pass COMMIT=$GIT_COMMIT as a predefined parameter, and check that out';
  // Jenkins would give the commit to each checkout step of its script, which the scheduler can't pin.
  if (version.facts.kind === 'pipeline')
    throw new StepFailure(`A Git commit can't be passed through to the Pipeline ${job.name}. Instead, ${instead}.`);
  if (!version.facts.plugins.includes('git')) return undefined;
  for (const ref of branches.flatMap((branch) => refOf(branch) ?? []).slice(0, 10))
    if (await jobXmlThreads.run(job.tenant, 'passedPinOf', configXml, values, { ref, commit })) return { ref, commit };
  throw new StepFailure(
    `The Git commit can't be passed through to ${job.name}, which doesn't build that commit's branch. ` +
      `Give it a branch specifier that matches, or ${instead}.`,
  );
}
