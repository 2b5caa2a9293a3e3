import { isPinned, preparePinning } from './git-pin';
import {
  BUILD_TRIGGER,
  scriptWithoutTriggers,
  PIPELINE_TRIGGERS,
  readTriggers,
  wantsPushes,
} from '../facts/job-triggers';
import { isPushParameter } from '../../syntax/marker';
import { child, children, type Element, ensure, remove, textOf } from '../dom/xml';

/**
 * Takes from a copy all by which a controller would start builds itself, and readies it for the builds of pushes.
 * `live` is the same version's copy. Returns the parameters that this needs, with their defaults.
 */
export function prepareTriggers(
  root: Element,
  declared: string[],
  mayRerun: boolean,
  live?: Element,
): Record<string, string> {
  // Once pinned it stays so, as the build of a push or a rerun may have yet to check out.
  const pinned =
    wantsPushes(readTriggers(root, '')) || declared.some(isPushParameter) || Boolean(live && isPinned(live));
  remove([
    ...children(child(root, 'triggers')),
    ...children(child(root, 'properties'), PIPELINE_TRIGGERS),
    ...children(child(root, 'publishers'), BUILD_TRIGGER),
  ]);
  const script = child(root, 'definition', 'script');
  if (script) script.textContent = scriptWithoutTriggers(textOf(script));
  // The spelling is Jenkins'. Otherwise a Maven job is built whenever a snapshot that it depends on is.
  if (root.tagName === 'maven2-moduleset') ensure(root, 'ignoreUpstremChanges').textContent = 'true';
  return preparePinning(root, pinned, mayRerun);
}
