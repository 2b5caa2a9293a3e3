import { FormData } from 'undici';
import { append, parseXml, writeXml } from '../job-xml/dom/xml';
import type { JenkinsHttp } from './jenkins-http';

const REFRESH_TIMEOUT_MS = 60_000;
const UPLOAD_TIMEOUT_MS = 600_000;

export interface PluginRelease {
  name: string;
  version: string;
  /** The oldest Jenkins that the plugin runs on. */
  requiredCore: string | null;
}

export interface PluginDownload {
  id: number;
  name: string;
  state: 'busy' | 'done' | 'failed';
  problem: string | null;
}

interface UpdateCenter {
  restartRequiredForCompletion?: boolean;
  jobs?: { id: number; name?: string; errorMessage?: string | null; status?: { type: string } }[];
}

/**
 * Jenkins' message for a plugin that was downloaded and not loaded. A restart may well load it, as when it needs
 * another plugin that is also being upgraded. Jenkins gives no code for this.
 */
const NOT_LOADED = 'Failed to dynamically deploy';

function stateOf(type: string, problem: string | null): PluginDownload['state'] {
  if (['Pending', 'Installing'].includes(type)) return 'busy';
  return type === 'Failure' && !problem?.startsWith(NOT_LOADED) ? 'failed' : 'done';
}

/**
 * Requests that install plugins, which needs Overall/Administer. Jenkins accepts each one, and works in the background.
 */
export class PluginCalls {
  constructor(private readonly http: JenkinsHttp) {}

  /** Makes the controller fetch its update center's list. If that fails, the controller keeps its previous list. */
  async refresh(): Promise<void> {
    await this.http.post('/pluginManager/checkUpdatesServer', { expect: [302], timeoutMs: REFRESH_TIMEOUT_MS });
  }

  /** The one version of a plugin that the controller's update center offers. */
  async offered(name: string): Promise<PluginRelease | null> {
    const found = await this.http.find<PluginRelease>(
      `/updateCenter/plugin/${encodeURIComponent(name)}`,
      'version,requiredCore',
    );
    return found && { name, version: found.version, requiredCore: found.requiredCore };
  }

  /** Installs the plugins and their dependencies. */
  async install(releases: PluginRelease[]): Promise<void> {
    const root = parseXml('<jenkins/>');
    for (const { name, version } of releases) append(root, 'install').setAttribute('plugin', `${name}@${version}`);
    await this.http.post('/pluginManager/installNecessaryPlugins', { xml: writeXml(root), expect: [302] });
  }

  async upload(name: string, bytes: Buffer<ArrayBuffer>): Promise<void> {
    const multipart = new FormData();
    multipart.set('name', new Blob([bytes]), `${name}.hpi`);
    multipart.set('pluginUrl', '');
    await this.http.post('/pluginManager/uploadPlugin', {
      multipart,
      pool: 'downloads',
      expect: [302],
      timeoutMs: UPLOAD_TIMEOUT_MS,
    });
  }

  /** All plugin downloads since Jenkins started. Later ones have higher ids. */
  async downloads(): Promise<{ downloads: PluginDownload[]; needsRestart: boolean }> {
    const { body } = await this.http.read<UpdateCenter>(
      '/updateCenter',
      'restartRequiredForCompletion,jobs[id,name,errorMessage,status[type]]',
    );
    const downloads = (body.jobs ?? []).flatMap(({ id, name, errorMessage: problem = null, status }) =>
      name && status ? { id, name, problem, state: stateOf(status.type, problem) } : [],
    );
    return { downloads, needsRestart: body.restartRequiredForCompletion === true };
  }
}
