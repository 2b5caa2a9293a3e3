import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { temporaryFolder } from '../support/cleanup';
import { git } from '../support/job-xml';

export interface Repository {
  url: string;
  /** Moves the branches `main` and `dev` to a new commit with these files, and returns it. */
  push: (files?: Record<string, string>) => string;
}

export type NewRepository = () => Promise<Repository>;

export const realRepository: NewRepository = async () => {
  const url = await temporaryFolder();
  const inside = (...words: string[]) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...words], { cwd: url })
      .toString()
      .trim();
  inside('init', '--quiet', '--initial-branch=main');
  const push = (files: Record<string, string> = {}) => {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(url, path)), { recursive: true });
      writeFileSync(join(url, path), text);
    }
    inside('add', '.');
    inside('commit', '--quiet', '--allow-empty', '-m', randomBytes(4).toString('hex'));
    inside('branch', '--force', 'dev');
    return inside('rev-parse', 'HEAD');
  };
  return { url, push };
};

/** `options` go to each simulated controller. */
export function simulatedRepositories() {
  const options = { heads: new Map<string, string>(), jenkinsfiles: {} };
  const newRepository: NewRepository = async () => {
    const url = `https://git.example.com/${randomBytes(4).toString('hex')}.git`;
    const push = (files: Record<string, string> = {}) => {
      const commit = randomBytes(20).toString('hex');
      options.jenkinsfiles[commit] = files.Jenkinsfile ?? options.jenkinsfiles[options.heads.get(url)];
      options.heads.set(url, commit);
      return commit;
    };
    return { url, push };
  };
  return { options, newRepository };
}

const extension = (name: string, inner: string) =>
  `<hudson.plugins.git.extensions.impl.${name}>${inner}</hudson.plugins.git.extensions.impl.${name}>`;

export const INTO_FOLDER = extension('RelativeTargetDirectory', '<relativeTargetDir>app</relativeTargetDir>');
export const ONLY_SOURCES = extension(
  'SparseCheckoutPaths',
  `<sparseCheckoutPaths>${extension('SparseCheckoutPath', '<path>src</path>')}</sparseCheckoutPaths>`,
);

export function scmPipeline(url: string, { lightweight = true, branch = '*/main', extra = '', extensions = '' } = {}) {
  const scm = git(url, branch).replace('</scm>', `${extensions && `<extensions>${extensions}</extensions>`}</scm>`);
  return `<flow-definition>${extra}<definition class="org.jenkinsci.plugins.workflow.cps.CpsScmFlowDefinition">${scm}
    <scriptPath>Jenkinsfile</scriptPath><lightweight>${lightweight}</lightweight></definition></flow-definition>`;
}

/** The lines of a log that begin with `=`. */
export const saidIn = (log: string) => log.match(/(?<=^=).*/gm) ?? [];
