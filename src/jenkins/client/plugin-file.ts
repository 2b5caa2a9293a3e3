import { strFromU8, unzipSync } from 'fflate';
import { InvalidInput } from '../../platform/text/invalid-input';
import type { PluginRelease } from './plugin-calls';

/* Reads the manifest of a plugin's `.hpi` file, and compares versions. */

const MANIFEST = 'META-INF/MANIFEST.MF';
const MAX_MANIFEST_BYTES = 1024 * 1024;

export const PLUGIN_NAME = /^[\w][\w.-]{0,199}$/;

function manifestOf(bytes: Buffer): string {
  try {
    const files = unzipSync(bytes, { filter: (it) => it.name === MANIFEST && it.originalSize <= MAX_MANIFEST_BYTES });
    return strFromU8(files[MANIFEST] ?? new Uint8Array());
  } catch {
    throw new InvalidInput('is not a whole .hpi or .jpi file; download it again');
  }
}

/** The name and the versions in an `.hpi` file's manifest. */
export function readPluginFile(bytes: Buffer): PluginRelease {
  // A long manifest line continues on the next line, after a space.
  const manifest = manifestOf(bytes).replace(/\r?\n /g, '');
  const field = (name: string) => new RegExp(`^${name}: *(.{1,255}?) *\r?$`, 'm').exec(manifest)?.[1] ?? null;
  const [name, version] = [field('Short-Name'), field('Plugin-Version')];
  if (!name || !version || !PLUGIN_NAME.test(name))
    throw new InvalidInput('is no Jenkins plugin: its manifest lacks Short-Name or Plugin-Version');
  return { name, version, requiredCore: field('Jenkins-Version') };
}

const PREVIEW = /[-.](alpha|beta|rc|snapshot).*/i;
const byNumbers = new Intl.Collator('en', { numeric: true }).compare;

/** Orders versions of Jenkins and of plugins: 2.9 comes before 2.10-rc1, and 2.10-rc1 before 2.10. */
export const compareVersionNumbers = (a: string, b: string): number =>
  byNumbers(a.replace(PREVIEW, ''), b.replace(PREVIEW, '')) ||
  Number(PREVIEW.test(b)) - Number(PREVIEW.test(a)) ||
  byNumbers(a, b);
