import { secretValues } from '../jenkins/config-secrets';
import { parseCron } from '../jenkins/cron';
import { nextTicks } from '../jenkins/cron-ticks';
import { configuredDiscardRule } from '../jenkins/discard-rule';
import { rerunPinValues } from '../jenkins/git-pin';
import { readAssumptions } from '../jenkins/job-assumptions';
import { isDisabled, readJobFacts, readTriggersAndSources } from '../jenkins/job-facts';
import { essenceOf, isFolderConfig, toPortableJob } from '../jenkins/portable-job';
import { child, ensure, parseXml, textOf, writeXml } from '../jenkins/xml';

export { compareConfigs, patchOf } from '../jenkins/config-diff';
export { hideSecrets, hideSecretsAgainst, withoutPasswords } from '../jenkins/config-secrets';
export { typesInScript } from '../jenkins/declarative-parameters';
export { pinValues } from '../jenkins/git-pin';
export { makeCopy } from '../jenkins/job-copy';
export { readCopy, restamped, withRaisedDays } from '../jenkins/live-job';
export { essenceOf, plainJob } from '../jenkins/portable-job';
export { readSavedFolder, readSavedJob } from '../jenkins/saved-config';
export { jenkinsfileJobXml, warmUpXml } from '../jenkins/warm-up-job';

export const triggeringOf = (xml: string) => readTriggersAndSources(parseXml(xml));

export const secretsOf = (xml: string, secretNames: string[]): string[] => secretValues(parseXml(xml), secretNames);

export const rerunPinOf = (
  xml: string,
  values: Record<string, unknown>,
  checkout: { commit: string; branch: string },
) => rerunPinValues(parseXml(xml), values, checkout);

export function discarderOf(xml: string) {
  const root = parseXml(xml);
  return {
    rule: configuredDiscardRule(root),
    inScript: textOf(root, 'definition', 'script').includes('buildDiscarder'),
  };
}

/** The plain settings of a job or a folder. */
export function settingsOf(xml: string) {
  const root = parseXml(xml);
  return {
    rootTag: root.tagName,
    isFolder: isFolderConfig(root),
    disabled: isDisabled(root),
    description: child(root, 'description')?.textContent ?? null,
    displayName: textOf(root, 'displayName'),
    authToken: textOf(root, 'authToken'),
  };
}

/** A file that says so already comes back as it is. */
export function withDisabled(xml: string, disabled: boolean): string {
  const root = parseXml(xml);
  if (isDisabled(root) === disabled) return xml;
  ensure(root, 'disabled').textContent = String(disabled);
  return writeXml(root);
}

/** Another Jenkins' job, as it is to be imported. */
export function readImported(given: string) {
  const { xml, emptied } = toPortableJob(given);
  return { xml, emptied, digest: essenceOf(xml) };
}

export function examine(xml: string) {
  const root = parseXml(xml);
  return { facts: readJobFacts(root), assumes: readAssumptions(root) };
}

export function ticksOf(specs: string[], jobName: string, zone: string, after: Date, count: number): string[] {
  const lines = specs.flatMap((spec) => parseCron(spec, jobName));
  return nextTicks(lines, zone, after, count).map((tick) => tick.toISOString());
}
