import { InvalidInput } from '../../platform/text/invalid-input';
import { parseCron } from '../syntax/cron';
import { restoreSecrets } from './config-secrets';
import { canonicalXml, child, children, parseXml, textOf, writeXml } from './dom/xml';
import { NEW_FILE_LIMITS } from './dom/xml-reader';
import { readJobFacts } from './facts/job-facts';
import { exceededJobLimit } from './facts/job-limits';
import { triggersOf } from './facts/job-triggers';
import { refuseLocalStarts } from './facts/local-starts';
import { refuseParametersForManyNodes } from './label-parameters';

/* Checks the `config.xml` of a job or a folder that a user saves. */

/**
 * Checks a job's `config.xml` for saving over the `earlier` one. An unchanged file is exempt from the limits, so that a
 * job which was saved before a limit existed can still have its policy changed.
 */
export function readSavedJob(given: string, earlier: string | undefined, secretNames: string[], jobName: string) {
  const configXml = restoreSecrets(given, earlier, secretNames);
  const isNew = configXml !== earlier;
  const root = parseXml(configXml, isNew ? NEW_FILE_LIMITS : undefined);
  const canonical = writeXml(root);
  const facts = readJobFacts(root);
  const limitError = isNew && exceededJobLimit(facts);
  if (limitError) throw limitError;
  if (isNew) refuseParametersForManyNodes(root);
  if (isNew) refuseLocalStarts(root);
  for (const spec of triggersOf(facts.triggers, jobName).timers) parseCron(spec, jobName);
  return { configXml, facts, canonical, earlierCanonical: isNew ? earlier && canonicalXml(earlier) : canonical };
}

/** Checks a folder's `config.xml`, and returns it as it is to be stored. */
export function readSavedFolder(given: string, earlier?: string): string {
  const root = parseXml(restoreSecrets(given, earlier), NEW_FILE_LIMITS);
  // Folder properties hand credentials, libraries or permissions down to the jobs, which the scheduler doesn't do.
  const setting = children(child(root, 'properties')).find((property) => textOf(property).trim());
  if (!setting) return writeXml(root);
  throw new InvalidInput(
    `has the folder setting <${setting.tagName}>, which would reach no job. Leave it out, and set it on the controllers`,
  );
}
