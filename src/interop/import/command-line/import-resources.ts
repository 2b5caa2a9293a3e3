import type { JenkinsResource } from '../../../jenkins/client/item-calls';
import { child, children, type Element, textOf } from '../../../jenkins/job-xml/dom/xml';
import { EXIT } from '../../../platform/commands/failure';
import type { ImportOptions } from './import-jobs';
import { type JobSource, UnreadableJob } from './job-source';
import type { SchedulerClient } from './scheduler-client';

/** What became of the source's lockable resources. `problem` says why they could not be read. */
export interface ResourceImport {
  items: { name: string; action: 'create' | 'update' | 'none' | 'keep' | 'refused'; reason?: string }[];
  problem?: string;
}

export const RESOURCES_FILE = 'org.jenkins.plugins.lockableresources.LockableResourcesManager.xml';

/** From the plugin's file in a home folder. Older releases keep the labels in one text. */
export const resourcesInFile = (root: Element): JenkinsResource[] =>
  children(child(root, 'resources')).map((it) => ({
    name: textOf(it, 'name'),
    description: textOf(it, 'description'),
    labels: [textOf(it, 'labels'), ...children(child(it, 'labelsAsList')).map((label) => textOf(label))].join(' '),
    reservedBy: textOf(it, 'reservedBy'),
    ephemeral: textOf(it, 'ephemeral') === 'true',
    properties: children(child(it, 'properties')).map((each) => ({
      name: textOf(each, 'name'),
      value: textOf(each, 'value'),
    })),
  }));

const bodyOf = ({ description, labels, properties, reservedBy }: JenkinsResource) => ({
  description: description ?? '',
  labels: (labels ?? '').split(/\s+/).filter(Boolean),
  properties: Object.fromEntries((properties ?? []).map(({ name, value }) => [name, value ?? ''])),
  ...(reservedBy && { reservedBy }),
});

/** Defines the source's resources in the tenant, in their order. One that differs here stays, unless it is to be overwritten. */
export async function importResources(
  scheduler: SchedulerClient,
  source: JobSource,
  { dryRun, onConflict }: ImportOptions,
): Promise<ResourceImport> {
  const found = await source.resources().catch((error: unknown) => {
    if (error instanceof UnreadableJob) return error;
    throw error;
  });
  if (found instanceof UnreadableJob) return { items: [], problem: found.message };
  const items: ResourceImport['items'] = [];
  // An ephemeral resource is only a name that a build has locked.
  for (const resource of found.filter(({ name, ephemeral }) => name.trim() && !ephemeral)) {
    const [{ name }, body] = [resource, bodyOf(resource)];
    try {
      const planned = (await scheduler.planResource(name, body)).action;
      const action = planned === 'update' && onConflict !== 'overwrite' ? 'keep' : planned;
      if (!dryRun && (action === 'create' || action === 'update')) await scheduler.saveResource(name, body);
      items.push({ name, action });
    } catch (error) {
      const aboutThisOne: number[] = [EXIT.invalid, EXIT.conflict, EXIT.notFound];
      if (!scheduler.isRefusal(error) || !aboutThisOne.includes(error.exitCode)) throw error;
      items.push({ name, action: 'refused', reason: error.message });
    }
  }
  return { items };
}
