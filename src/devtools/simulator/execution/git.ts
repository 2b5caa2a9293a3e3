import { createHash } from 'node:crypto';
import { toBytes } from '../bytes';
import { className } from '../config/plugins';
import { childrenOf, textOf, type XmlElement } from '../config/xml';
import type { Jenkins } from '../model/jenkins';
import type { Checkout, Run } from '../model/run';
import type { SimulatorSettings } from '../options';
import { type Environment, expand } from './environment';
import { type RunThread, Unsupported } from './run-thread';

/* Simulated git checkouts. */

/** Nothing is fetched. A commit id stands for itself, and a branch for a commit that every controller agrees on. */
export function resolveRevision({ heads }: SimulatorSettings, url: string, spec: string): Checkout {
  if (/^[\da-f]{40}$/.test(spec)) return { url, branch: 'detached', sha: spec };
  const name = spec.replace(/^(\*+\/|refs\/heads\/|(refs\/remotes\/)?origin\/)/, '').replace(/^\**$/, 'master');
  return {
    url,
    branch: `origin/${name}`,
    sha: heads.get(url) ?? createHash('sha1').update(`${url}#${name}`).digest('hex'),
  };
}

export function revisionOf(
  settings: SimulatorSettings,
  scm: XmlElement | undefined,
  environment: Environment,
): Checkout | undefined {
  if (!scm || className(scm) === 'hudson.scm.NullSCM') return undefined;
  if (className(scm) !== 'hudson.plugins.git.GitSCM') throw new Unsupported(`the SCM ${className(scm)}`);
  const [remote] = childrenOf(scm, 'userRemoteConfigs');
  const url = textOf(remote, 'url') ?? '';
  const spec = textOf(childrenOf(scm, 'branches')[0], 'name') ?? '';
  const checkout = resolveRevision(settings, expand(url, environment), expand(spec, environment).trim());
  // A refspec may fetch a commit into the place of a branch.
  const fetched = expand(textOf(remote, 'refspec') ?? '', environment)
    .split(' ')
    .map((refspec) => /^\+([\da-f]{40}):refs\/remotes\/(.+)$/.exec(refspec))
    .find((found) => found?.[2] === checkout.branch);
  return { ...checkout, sha: fetched?.[1] ?? checkout.sha };
}

export function jenkinsfileIn(
  { jenkinsfiles }: SimulatorSettings,
  { sha, url }: Checkout,
  path: string,
): string | undefined {
  const scripts = new Map(Object.entries(jenkinsfiles));
  return scripts.get(sha) ?? scripts.get(url) ?? scripts.get(path);
}

/** Plays a clone or a fetch. A directory's `.git` file says which repository it has cloned. */
export async function fetchInto(
  { files, lifetime, settings }: Jenkins,
  run: Run,
  thread: RunThread,
  directory: string,
  checkout: Checkout,
): Promise<void> {
  const mark = createHash('sha1').update(checkout.url).digest('hex');
  const cloned = thread.once(() => files.read(`${directory}/.git`) === mark);
  thread.once(() =>
    run.say(cloned ? 'Fetching changes from the remote Git repository' : 'Cloning the remote Git repository'),
  );
  if (!cloned && settings.cloneMs > 0) await thread.sleep(lifetime, settings.cloneMs);
  thread.once(() => {
    files.write(`${directory}/.git`, mark);
    for (const path of [
      'Jenkinsfile',
      ...Object.keys(settings.jenkinsfiles).filter((key) => /(^|\/)Jenkinsfile|\.groovy$/.test(key)),
    ]) {
      const script = jenkinsfileIn(settings, checkout, path);
      if (script) files.write(`${directory}/${path}`, toBytes(script));
    }
    recordCheckout(run, checkout);
    run.save();
  });
}

export function recordCheckout(run: Run, checkout: Checkout): void {
  const { checkouts } = run.record;
  if (!checkouts.some(({ url, sha }) => url === checkout.url && sha === checkout.sha)) checkouts.push(checkout);
  run.say(`Fetching upstream changes from ${checkout.url}`);
  run.say(`Checking out Revision ${checkout.sha} (${checkout.branch})`);
}

export function gitVariables({ url, branch, sha }: Checkout): Environment {
  return { GIT_URL: url, GIT_BRANCH: branch, GIT_COMMIT: sha };
}
