import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import type { SimulatedPluginRelease } from '../options';

/* Writes and reads plugin files. */

const MANIFEST = 'META-INF/MANIFEST.MF';

type Manifest = Pick<SimulatedPluginRelease, 'version' | 'requiredCore' | 'dependencies'>;

/** An `.hpi` with a manifest and no code. */
export function pluginFile(name: string, { version, requiredCore, dependencies = {} }: Manifest): Buffer {
  const needs = Object.entries(dependencies).map((pair) => pair.join(':'));
  const fields = {
    'Manifest-Version': '1.0',
    'Short-Name': name,
    'Plugin-Version': version,
    'Jenkins-Version': requiredCore,
    'Plugin-Dependencies': needs.join(','),
  };
  const lines = Object.entries(fields).flatMap(([field, value]) => (value ? `${field}: ${value}\r\n` : []));
  return Buffer.from(zipSync({ [MANIFEST]: strToU8(lines.join('')) }, { mtime: '2020-01-01T12:00' }));
}

/** Throws for a file that is no plugin. */
export function readHpi(bytes: Buffer): { name: string; release: SimulatedPluginRelease } {
  const manifest = unzipSync(bytes, { filter: ({ name }) => name === MANIFEST })[MANIFEST];
  const text = strFromU8(manifest ?? new Uint8Array()).replace(/\r?\n /g, '');
  const field = (name: string) => new RegExp(`^${name}: (.*)`, 'm').exec(text)?.[1]?.trim();
  const [name, version] = [field('Short-Name'), field('Plugin-Version')];
  if (!name || !version) throw new Error('The file is no plugin');
  const needs = (field('Plugin-Dependencies')?.split(',') ?? []).filter((each) => !each.includes('optional'));
  const dependencies = Object.fromEntries(needs.map((each) => each.split(':') as [string, string]));
  return { name, release: { version, requiredCore: field('Jenkins-Version'), dependencies } };
}
