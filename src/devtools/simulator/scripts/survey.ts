import type { Jenkins } from '../model/jenkins';
import { spaceOf } from '../model/space';

/** Plays `groovy/survey.groovy`. A folder's credentials are listed only while the folder exists. */
export function survey({ machine, settings, items, plugins }: Jenkins): object {
  const inFolders = Object.entries(settings.folderCredentials).filter(([name]) => items.named(name));
  const credentials = plugins.active.has('credentials')
    ? { '': settings.credentials, ...Object.fromEntries(inFolders) }
    : { '': [] };
  return { disk: spaceOf(machine), credentials, installations: settings.installations };
}
