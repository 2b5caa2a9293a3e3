import { createTwoFilesPatch } from 'diff';
import { planOf } from '../gateway/plan';
import { hideSecrets, hideSecretsAgainst } from '../jenkins/config-secrets';
import { canonicalXml } from '../jenkins/xml';
import type { JobVersion } from './job.entities';
import type { DiffDto, JobPolicy } from './jobs.dto';

const DIFF_TIMEOUT_MS = 300;

interface Saved {
  version: JobVersion;
  configXml: string;
}

const settingsText = (policy: JobPolicy) =>
  JSON.stringify(Object.fromEntries(Object.entries(policy).sort(([a], [b]) => (a < b ? -1 : 1))), null, 2);

/** All that differs between two versions of a job. A secret that differs is named, and never shown. */
export function compareVersions(before: Saved, after: Saved, secretNames: string[]): Pick<DiffDto, 'changes' | 'diff'> {
  const patch = (file: string, oldText: string, newText: string) => {
    if (oldText === newText) return '';
    const [from, to] = [`${before.version.number}/${file}`, `${after.version.number}/${file}`];
    const options = { timeout: DIFF_TIMEOUT_MS };
    const text = createTwoFilesPatch(from, to, `${oldText}\n`, `${newText}\n`, undefined, undefined, options);
    return text?.replace(/^=+\n/, '') ?? `${from} and ${to} differ in too many lines to compare\n`;
  };
  const [oldXml, newXml] = [canonicalXml(before.configXml), canonicalXml(after.configXml)];
  const oldShown = hideSecrets(oldXml, secretNames);
  const { xml: newShown, changed } = hideSecretsAgainst(newXml, oldXml, secretNames);
  const settings = planOf(before.version.policy, after.version.policy).changes;
  return {
    changes: [
      ...settings.map((it) => `${it.field}: ${JSON.stringify(it.before)} → ${JSON.stringify(it.after)}`),
      ...changed,
      ...(oldShown === hideSecrets(newXml, secretNames) ? [] : ['config.xml']),
    ],
    diff:
      patch('settings', settingsText(before.version.policy), settingsText(after.version.policy)) +
      patch('config.xml', oldShown, newShown),
  };
}
