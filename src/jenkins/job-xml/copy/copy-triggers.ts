import { isPushParameter } from '../../syntax/marker';
import { child, children, type Element, ensure, remove, textOf } from '../dom/xml';
import { PIPELINE_TRIGGERS, readTriggers, scriptWithoutTriggers, wantsPushes } from '../facts/job-triggers';
import { BUILD_TRIGGER } from '../facts/local-starts';
import { isPinned, preparePinning } from './git-pin';
import { putStandIns } from './stand-ins';

/**
 * Removes from a copy every trigger by which the controller would start builds itself, and prepares the copy for builds
 * of a pushed commit. `live` is the same version's copy on the controller. Returns the parameters that the copy must
 * declare for that, with their defaults.
 */
export function prepareTriggers(
  root: Element,
  declared: string[],
  mayRerun: boolean,
  live?: Element,
): Record<string, string> {
  // A pinned copy stays pinned, as the build of a push or a rerun may not have checked out yet.
  const pinned =
    wantsPushes(readTriggers(root, '')) || declared.some(isPushParameter) || Boolean(live && isPinned(live));
  remove([
    ...children(child(root, 'triggers')),
    ...children(child(root, 'properties'), PIPELINE_TRIGGERS),
    ...children(child(root, 'publishers'), BUILD_TRIGGER),
  ]);
  putStandIns(root);
  const script = child(root, 'definition', 'script');
  if (script) script.textContent = scriptWithoutTriggers(textOf(script));
  // The misspelling is Jenkins' own. Without this, a Maven job is built whenever a snapshot that it depends on is
  // built.
  if (root.tagName === 'maven2-moduleset') ensure(root, 'ignoreUpstremChanges').textContent = 'true';
  return preparePinning(root, pinned, mayRerun);
}
