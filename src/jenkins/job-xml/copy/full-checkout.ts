import { posix } from 'node:path';
import { append, child, children, type Element, ensure, textOf } from '../dom/xml';
import { branchesOf, gitElement, remoteElements } from '../facts/git-source';

const EXTENSIONS = 'hudson.plugins.git.extensions.impl';
/** The branches that allow a lightweight checkout. For any other, and for several, the git plugin makes a full one. */
const LIGHTWEIGHT_BRANCH = /^(refs\/(heads|tags)\/.*|(?!\*$)[^/]+|\*(\/[^/*]+)+)$/;

export const scriptPathOf = (root: Element): string =>
  textOf(root, 'definition', 'scriptPath').trim().replace(/^\.\//, '') || 'Jenkinsfile';

/**
 * Makes a Pipeline read its Jenkinsfile from a full checkout. A lightweight checkout finds the file even if the job
 * checks out into a subfolder or only some paths, so the script path and the sparse paths are adjusted to match.
 */
export function switchToFullCheckout(root: Element): void {
  const [definition, scm] = [child(root, 'definition'), gitElement(root)];
  if (!definition || !scm) return;
  const [branch = '', ...others] = branchesOf(scm);
  const supported = remoteElements(scm).length === 1 && others.length === 0 && LIGHTWEIGHT_BRANCH.test(branch);
  const wasLightweight = supported && textOf(definition, 'lightweight').trim() === 'true';
  ensure(definition, 'lightweight').textContent = 'false';
  if (!wasLightweight) return;

  const path = scriptPathOf(root);
  const sparse = child(scm, 'extensions', `${EXTENSIONS}.SparseCheckoutPaths`, 'sparseCheckoutPaths');
  if (sparse && children(sparse).length > 0)
    append(append(sparse, `${EXTENSIONS}.SparseCheckoutPath`), 'path', `/${path}`);
  const folder = textOf(scm, 'extensions', `${EXTENSIONS}.RelativeTargetDirectory`, 'relativeTargetDir').trim();
  if (folder) ensure(definition, 'scriptPath').textContent = posix.join(folder, path);
}
