import semver from 'semver';
import { InvalidInput } from '../../platform/text/invalid-input';

// Checks and compares the versions of tools, which are looser than semantic versions.

/** A name before the digits, as in `JDK8`, `go1.16` or `v20`, and whatever follows them, as in `17.0.2+8`. */
const VERSION = /^(?:[a-z][a-z_-]*)?(\d{1,9}(?:\.\d{1,9})*)((?:\.[x*])*|[-+_a-z][\w.+-]*)$/i;

/** The numbers of a version, or null. Java's old form `1.8.0_292` is just 8. */
function partsOf(tool: string, text: string): number[] | null {
  const parts = VERSION.exec(text)?.[1]?.split('.').map(Number);
  if (!parts) return null;
  if (!['jdk', 'java', 'jre'].includes(tool)) return parts;
  const major = parts[0] === 1 && parts.length > 1 ? parts[1] : parts[0];
  return major !== undefined && (major <= 8 || major !== parts[0]) ? [major] : parts;
}

export function checkVersion(tool: string, version: string): void {
  if (!partsOf(tool, version) || /\.[x*]$/i.test(version))
    throw new InvalidInput('must be a version, such as "17" or "3.9.6"');
}

function rangeOf(tool: string, requirement: string): semver.Range {
  const plain = requirement
    .replaceAll(',', ' ')
    .replace(/[a-z\d][\w.*+-]*/gi, (word) => partsOf(tool, word)?.join('.') ?? word);
  if (!plain.trim() || !semver.validRange(plain)) {
    throw new InvalidInput('must be a prefix such as "1.16", a range such as ">=3.6 <4", or "*"');
  }
  return new semver.Range(plain);
}

/** The requirement as a range. A prefix may have more parts than a range can express, and is then cut to three. */
const widened = (tool: string, requirement: string) =>
  rangeOf(tool, partsOf(tool, requirement)?.slice(0, 3).join('.') ?? requirement);

export function checkRequirement(tool: string, requirement: string): void {
  // These would pass as a version with a suffix, and match that version alone.
  const [, least, most] = /^[a-z]*([\d.]+)(?:\+|-(\d[\d.]*))$/i.exec(requirement) ?? [];
  if (least) throw new InvalidInput(`is not a range; write ">=${least}${most ? ` <=${most}` : ''}"`);
  widened(tool, requirement);
}

export function versionSatisfies(tool: string, version: string, requirement: string): boolean {
  const have = partsOf(tool, version) ?? [];
  const prefix = partsOf(tool, requirement);
  if (prefix) return prefix.every((part, index) => part === (have[index] ?? 0));
  return rangeOf(tool, requirement).test([...have, 0, 0, 0].slice(0, 3).join('.'));
}

/** Whether any one version could satisfy both requirements. */
export const requirementsOverlap = (tool: string, a: string, b: string): boolean =>
  widened(tool, a).intersects(widened(tool, b));
