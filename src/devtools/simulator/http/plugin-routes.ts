import { offerBean, pluginManagerBean, updateCenterBean } from '../api/plugin-beans';
import { toBuffer } from '../bytes';
import { descendants, parseXml } from '../config/xml';
import { readHpi } from '../plugins/hpi';
import { isOlder } from '../versions';
import { content, JSON_TYPE, notFound, type Reply } from './reply';
import type { Request } from './request';

/* The routes below `/pluginManager/` and `/updateCenter/`. */

/** The plugins that the XML's `plugin` attributes ask for, and that are missing or older. */
function lacking({ jenkins, body }: Request): { name: string; version: string; mode: string }[] {
  const wanted = new Set(descendants(parseXml(body.toString())).flatMap((each) => each.attributes.plugin ?? []));
  return [...wanted].sort().flatMap((plugin) => {
    const [name = '', version] = plugin.split('@');
    if (version === undefined) throw new Error(`Malformed plugin attribute: ${plugin}`);
    const installed = jenkins.plugins.listed.get(name);
    if (!installed) return { name, version, mode: 'missing' };
    return /^\d/.test(version) && isOlder(installed.version, version) ? { name, version, mode: 'old' } : [];
  });
}

export function pluginManagerRoute(request: Request): Reply {
  const { jenkins } = request;
  request.require('Overall/SystemRead');
  switch (request.rest) {
    case 'pluginManager/api/json':
      return request.json(pluginManagerBean(jenkins));
    case 'pluginManager/prevalidateConfig':
      request.requirePost('Overall/Administer');
      return content(JSON_TYPE, JSON.stringify(lacking(request)));
    case 'pluginManager/checkUpdatesServer':
      request.requirePost('Overall/Administer');
      jenkins.updateCenter.refresh();
      return request.redirect('pluginManager/');
    case 'pluginManager/installNecessaryPlugins':
      request.requirePost('Overall/Administer');
      for (const { name } of lacking(request)) jenkins.updateCenter.fetch(name);
      return request.redirect('pluginManager/updates/');
    case 'pluginManager/uploadPlugin': {
      request.requirePost('Overall/Administer');
      const { name, release } = readHpi(toBuffer(request.files.get('name')?.bytes ?? ''));
      jenkins.updateCenter.deploy(name, release);
      return request.redirect('pluginManager/updates/');
    }
    default:
      return notFound();
  }
}

export function updateCenterRoute(request: Request): Reply {
  const { jenkins } = request;
  request.require('Overall/SystemRead');
  if (request.rest === 'updateCenter/api/json') return request.json(updateCenterBean(jenkins));
  const name = request.segments[2] ?? '';
  const offer = request.rest === `updateCenter/plugin/${name}/api/json` && jenkins.updateCenter.offer(name);
  return offer ? request.json(offerBean(name, request.jenkins.settings.version, offer)) : notFound();
}
