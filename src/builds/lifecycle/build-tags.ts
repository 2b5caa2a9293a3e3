import { digest } from '../../platform/crypto/digest';
import type { Build } from './build.entity';

/** `key=value` for each value in the metadata. A list gives one entry for each of its items. */
export function metadataEntries(value: unknown, key = ''): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => metadataEntries(item, key));
  if (!value || typeof value !== 'object') return [`${key}=${String(value)}`];
  return Object.entries(value).flatMap(([name, inner]) => metadataEntries(inner, key ? `${key}.${name}` : name));
}

/** The tags that a build has in `build_tags`. */
export const tagsOf = ({ tenant, metadata }: Pick<Build, 'tenant' | 'metadata'>): string[] =>
  [...new Set(metadataEntries(JSON.parse(metadata)))].map((entry) => digest(tenant, entry));
