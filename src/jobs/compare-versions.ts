import { planOf } from '../gateway/http/plan';
import type { DiffDto, JobPolicy } from './jobs.dto';
import { readConfigForRequest } from './read-config-for-request';
import type { JobVersion } from './versions/job-version.entity';

interface SavedVersion {
  version: JobVersion;
  configXml: string;
}

const settingsText = (policy: JobPolicy) =>
  JSON.stringify(Object.fromEntries(Object.entries(policy).sort(([a], [b]) => (a < b ? -1 : 1))), null, 2);

/** All that differs between two versions of a job. A secret that differs is named, and never shown. */
export async function compareVersions(
  tenant: string,
  before: SavedVersion,
  after: SavedVersion,
  secretNames: string[],
): Promise<Pick<DiffDto, 'changes' | 'diff'>> {
  const names = (file: string): [string, string] => [
    `${before.version.number}/${file}`,
    `${after.version.number}/${file}`,
  ];
  const [oldPolicy, newPolicy] = [before.version.policy, after.version.policy];
  const [settingsDiff, config] = await Promise.all([
    readConfigForRequest(tenant, 'patchOf', settingsText(oldPolicy), settingsText(newPolicy), names('settings')),
    readConfigForRequest(tenant, 'compareConfigs', before.configXml, after.configXml, secretNames, names('config.xml')),
  ]);
  const settings = planOf(oldPolicy, newPolicy).changes;
  return {
    changes: [
      ...settings.map((it) => `${it.field}: ${JSON.stringify(it.before)} → ${JSON.stringify(it.after)}`),
      ...config.changes,
    ],
    diff: settingsDiff + config.diff,
  };
}
