/* The XML of the settings that order a job's builds, as Jenkins writes it. */

const fieldsXml = (fields: object) =>
  Object.entries(fields)
    .map(([name, value]) => `<${name}>${value}</${name}>`)
    .join('');
const element = (tag: string, fields: object, plugin?: string) =>
  `<${tag}${plugin ? ` plugin="${plugin}"` : ''}>${fieldsXml(fields)}</${tag}>`;

export const NO_CONCURRENCY = 'org.jenkinsci.plugins.workflow.job.properties.DisableConcurrentBuildsJobProperty';

export const noConcurrency = (abortPrevious: boolean) => element(NO_CONCURRENCY, { abortPrevious });

export const throttle = ({ categories = [], ...fields }: Record<string, unknown> & { categories?: string[] }) =>
  element(
    'hudson.plugins.throttleconcurrents.ThrottleJobProperty',
    {
      categories: categories.map((name) => `<string>${name}</string>`).join(''),
      throttleEnabled: true,
      throttleOption: categories.length > 0 ? 'category' : 'project',
      ...fields,
    },
    'throttle-concurrents@2.14',
  );

export const buildBlocker = (blockingJobs: string, fields: object = {}) =>
  element(
    'hudson.plugins.buildblocker.BuildBlockerProperty',
    { useBuildBlocker: true, blockLevel: 'GLOBAL', scanQueueFor: 'DISABLED', blockingJobs, ...fields },
    'build-blocker-plugin@1.7.3',
  );

export const properties = (...list: string[]) => `<properties>${list.join('')}</properties>`;

/** Adds properties to the XML of a job's parameters. */
export const beside = (parameters: string, ...list: string[]) =>
  parameters.replace('</properties>', () => `${list.join('')}</properties>`);

export const BLOCK_UPSTREAM = '<blockBuildWhenUpstreamBuilding>true</blockBuildWhenUpstreamBuilding>';
export const BLOCK_DOWNSTREAM = '<blockBuildWhenDownstreamBuilding>true</blockBuildWhenDownstreamBuilding>';

export const thenBuild = (childProjects: string) =>
  `<publishers>${element('hudson.tasks.BuildTrigger', { childProjects, threshold: '<name>SUCCESS</name><ordinal>0</ordinal>' })}</publishers>`;
