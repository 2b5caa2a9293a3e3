import { createTwoFilesPatch } from 'diff';
import { hideSecrets, hideSecretsAgainst } from './config-secrets';
import { canonicalXml } from './dom/xml';

/* Unified diffs between two versions of a `config.xml`. */

const DIFF_TIMEOUT_MS = 1000;

/** The names of two files in a diff. */
type Names = [from: string, to: string];

/** A unified diff; empty if the texts are equal. */
export function patchOf(oldText: string, newText: string, [from, to]: Names): string {
  if (oldText === newText) return '';
  const options = { timeout: DIFF_TIMEOUT_MS };
  const text = createTwoFilesPatch(from, to, `${oldText}\n`, `${newText}\n`, undefined, undefined, options);
  return text?.replace(/^=+\n/, '') ?? `${from} and ${to} differ in too many lines to compare\n`;
}

/** Compares two `config.xml` files. A secret that differs is listed in `changes`, and its value is never shown. */
export function compareConfigs(before: string, after: string, secretNames: string[], names: Names) {
  const [oldXml, newXml] = [canonicalXml(before), canonicalXml(after)];
  const oldShown = hideSecrets(oldXml, secretNames);
  const { xml: newShown, changed } = hideSecretsAgainst(newXml, oldXml, secretNames);
  return {
    changes: [...changed, ...(oldShown === hideSecrets(newXml, secretNames) ? [] : ['config.xml'])],
    diff: patchOf(oldShown, newShown, names),
  };
}
