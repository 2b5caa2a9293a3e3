import { parseCron } from '../syntax/cron';
import { nextTicks } from '../syntax/cron-ticks';
import { secretValues } from './config-secrets';
import { passedPinValues, rerunPinValues } from './copy/git-pin';
import { type LiveJob, readCopy } from './copy/live-job';
import { child, ensure, parseXml, textOf, writeXml } from './dom/xml';
import { MalformedXml } from './dom/xml-reader';
import { configuredDiscardRule } from './facts/discard-rule';
import { readAssumptions } from './facts/job-assumptions';
import { isDisabled, readJobFacts, readLaterFacts } from './facts/job-facts';
import { isFolderConfig, settingsDigestOf, toPortableJob } from './portable-job';

/*
 * The functions that `jobXmlThreads` runs in worker threads. They take and return plain data. Each thread loads this
 * file, so nothing that it imports may import Nest.
 */

export { compareConfigs, patchOf } from './config-diff';
export { hideSecrets, hideSecretsAgainst, withoutPasswords } from './config-secrets';
export { typesInScript } from './declarative-parameters';
export { pinValues } from './copy/git-pin';
export { makeCopy } from './copy/job-copy';
export { restamped, withRaisedDays } from './copy/live-job';
export { settingsDigestOf, plainJob } from './portable-job';
export { readSavedFolder, readSavedJob } from './saved-config';
export { jenkinsfileJobXml, warmUpXml } from './copy/checkout-jobs';

/** Null if the text is not XML. The parser's message is dropped, as it could quote a page with a secret on it. */
export function readCopyIfXml(text: string, name: string, sent?: string): LiveJob | null {
  try {
    return readCopy(text, name, sent);
  } catch (error) {
    if (error instanceof MalformedXml) return null;
    throw error;
  }
}

export const laterFactsOf = (xml: string) => readLaterFacts(parseXml(xml));

export const secretsOf = (xml: string, secretNames: string[]): string[] => secretValues(parseXml(xml), secretNames);

export const rerunPinOf = (
  xml: string,
  values: Record<string, unknown>,
  checkout: { commit: string; branch: string },
) => rerunPinValues(parseXml(xml), values, checkout);

export const passedPinOf = (xml: string, values: Record<string, unknown>, revision: { commit: string; ref: string }) =>
  passedPinValues(parseXml(xml), values, revision);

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

/** Sets a job's `<disabled>`. A file that already has that value is returned unchanged. */
export function withDisabled(xml: string, disabled: boolean): string {
  const root = parseXml(xml);
  if (isDisabled(root) === disabled) return xml;
  ensure(root, 'disabled').textContent = String(disabled);
  return writeXml(root);
}

/** Another Jenkins' job, as it is to be imported. */
export function readImported(given: string) {
  const { xml, emptied } = toPortableJob(given);
  return { xml, emptied, digest: settingsDigestOf(xml) };
}

export function readFactsAndAssumptions(xml: string) {
  const root = parseXml(xml);
  return { facts: readJobFacts(root), assumes: readAssumptions(root) };
}

export function ticksOf(specs: string[], jobName: string, zone: string, after: Date, count: number): string[] {
  const lines = specs.flatMap((spec) => parseCron(spec, jobName));
  return nextTicks(lines, zone, after, count).map((tick) => tick.toISOString());
}
