import { jobNameKey } from '../../jenkins/syntax/job-name';
import type { Faults } from '../faults';
import { belongsToTenant, isSingle } from '../shapes';
import type { Declaration } from './declarations';

const nameKey = (name: string) => jobNameKey(name.normalize('NFC'));

function addressOf({ kind, body: { url } }: Declaration): string | null {
  return kind === 'controller' && typeof url === 'string' && URL.canParse(url)
    ? new URL(url).href.replace(/\/+$/, '')
    : null;
}

/** Notes declarations that exclude each other. The scheduler plans each one alone, so it can't see such a clash. */
export function findClashes(declarations: Declaration[], ownTenant: string, faults: Faults): void {
  const names = new Map<string, Declaration>();
  const addresses = new Map<string, Declaration>();
  const clash = (one: Declaration, field: string, message: string, other: Declaration) =>
    faults.add(one.placeOf(field), `${one.title}: ${message} ${other.title} at ${other.placeOf()}.`);

  for (const declaration of declarations) {
    const { kind, name, tenant = ownTenant } = declaration;
    // Of what belongs to a tenant, only a job has a fleet-wide name.
    const scope = belongsToTenant(kind) && kind !== 'job' ? `${tenant} ` : '';
    const isExact = kind === 'resource' || kind === 'throttle';
    const key = `${kind} ${scope}${isExact ? name.normalize('NFC') : nameKey(name)}`;
    const sameName = names.get(key);
    const message = isSingle(kind)
      ? 'may be given only once, and there is'
      : `name is taken${isExact ? '' : ', whatever its letter case,'} by`;
    if (sameName) clash(declaration, 'name', message, sameName);
    else names.set(key, declaration);

    const address = addressOf(declaration);
    const sameAddress = address && addresses.get(address);
    if (sameAddress) clash(declaration, 'url', 'url is the same as that of', sameAddress);
    else if (address) addresses.set(address, declaration);
  }

  for (const job of declarations.filter(({ kind }) => kind === 'job')) {
    const parts = nameKey(job.name).split('/');
    for (let length = 1; length < parts.length; length++) {
      const folder = names.get(`job ${parts.slice(0, length).join('/')}`);
      if (folder) clash(job, 'name', "a name can't be both a folder and a job, as is", folder);
    }
  }
}
