import type { Controller } from '../../../fleet/controllers/controller.entity';
import { compareVersionNumbers } from '../../../jenkins/client/plugin-file';
import type { WantedPlugin } from '../operation';

/** The plugins that are yet to be installed. An update center only upgrades; a file replaces any other version, and so can downgrade. */
export const stillWanted = (wanted: WantedPlugin[], installed: Record<string, string>): WantedPlugin[] =>
  wanted.filter(({ name, version, file }) => {
    const has = Object.hasOwn(installed, name) ? installed[name] : undefined;
    return has === undefined || (file ? has !== version : compareVersionNumbers(has, version) < 0);
  });

export const releaseText = ({ name, version }: WantedPlugin): string => `${name} ${version}`;

/** Why the plugins don't suit the controller's Jenkins, in words that follow its name. Jenkins would install them, and then not load them. */
export function tooNewFor({ version: core }: Controller, wanted: WantedPlugin[]): string | null {
  const plugin = wanted.find(
    ({ requiredCore }) => core && requiredCore && compareVersionNumbers(core, requiredCore) < 0,
  );
  return plugin ? `runs Jenkins ${core}, and ${releaseText(plugin)} needs ${plugin.requiredCore}` : null;
}
