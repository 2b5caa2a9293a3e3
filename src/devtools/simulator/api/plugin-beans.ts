import type { Jenkins } from '../model/jenkins';
import type { SimulatedPluginRelease } from '../options';
import { Bean } from './bean';

/* The remote API's objects for the plugin manager and the update center. */

const CENTER = 'hudson.model.UpdateCenter';

export function pluginManagerBean(jenkins: Jenkins): Bean {
  const plugins = [...jenkins.plugins.listed].map(([shortName, { version, requiredCore }]) => {
    const state = { enabled: true, deleted: false, hasUpdate: false, pinned: false, bundled: false };
    return new Bean(undefined, {
      ...state,
      active: jenkins.plugins.active.has(shortName),
      backupVersion: null,
      dependencies: [],
      detached: false,
      downgradable: false,
      longName: shortName === 'cloudbees-folder' ? 'Folders Plugin' : shortName,
      requiredCoreVersion: requiredCore ?? jenkins.settings.version,
      shortName,
      supportsDynamicLoad: 'MAYBE',
      url: null,
      version,
    });
  });
  return new Bean('hudson.LocalPluginManager', { plugins });
}

export function updateCenterBean({ updateCenter }: Jenkins): Bean {
  const { installations, connectionCheckId, needsRestart } = updateCenter;
  const job = (type: string, fields: Bean['fields']) => new Bean(`${CENTER}$${type}`, { type, ...fields });
  const jobs = installations.map(({ id, name, errorMessage, status: type }) => {
    const status = new Bean(`${CENTER}$DownloadJob$${type}`, { success: type.startsWith('Success'), type });
    return job('InstallationJob', { id, name, errorMessage, status });
  });
  if (connectionCheckId) jobs.unshift(job('ConnectionCheckJob', { id: connectionCheckId, errorMessage: null }));
  return new Bean(CENTER, { jobs, restartRequiredForCompletion: needsRestart });
}

export const offerBean = (name: string, core: string, { version, requiredCore = core }: SimulatedPluginRelease): Bean =>
  new Bean('hudson.model.UpdateSite$Plugin', { name, sourceId: 'default', version, requiredCore });
