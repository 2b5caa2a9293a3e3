import { outlineOf } from '../../syntax/script-outline';
import { child, descendants, type Element, textOf } from '../dom/xml';
import { partsForBuilders } from './hook-builders';

/* Finds what a job does that works across a fleet only through the hook. */

export interface HookUses {
  /** The parts of the hook without which the job would go wrong. */
  parts: string[];
  /** It looks at its earlier builds, which one controller can also give it. */
  history: boolean;
  /** What in the job calls for that, in words that follow "it". */
  because: string;
}

const call = (names: string) => new RegExp(String.raw`(?<![\w$])(?<!def\s+)(?:${names})(?=[ \t]*[(§?]|[ \t]+\w)`);

const STEP = call('build|waitForBuild|lock|updateLock|milestone|throttle|copyArtifacts');
/** A method of anything but the script itself, such as `docker.build`, is no step. */
const OTHER_METHOD = /(?<!\b(?:steps|script|this))\.\s*(?:build|lock)\b/g;
const UNREAD = /@Library|(?<![\w.])(?:library|load|evaluate)\s*[(§?]/;
/** What a script can read of its run that is right on any controller, or on one that has run all the job's builds. */
const LOCAL_MEMBERS =
  'result\\w*|currentResult|description|displayName|duration\\w*|\\w*timeInMillis|\\w*projectName|keepLog|previous\\w+|changeSets';
/** Without the hook these are the controller's own, even if the job stays there. Under another name, a run may give any of them. */
const OF_FLEET = new RegExp(
  String.raw`\b(?:triggeredBy|submitterParameter|JOB_URL|currentBuild(?!\s*\??\.\s*(?:get|set|is)?(?:${LOCAL_MEMBERS})\b)(?:\.\w+)?)\b`,
  'i',
);
const OF_EARLIER = /\.\s*(?:get)?(?:number|id|absoluteUrl|buildCauses|upstreamBuilds)\b/i;
const HISTORY =
  /\bcurrentBuild\s*\??\.\s*(?:(?:getP|p)revious\w+|(?:getC|c)hangeSets)\b|\bGIT_PREVIOUS_\w+|\b(?:changed|fixed|regression)\s*\{|\b(?:changeset|changelog)\s*(?:\(\s*)?(?:[§?]|pattern)/;
const MAILER = /^hudson\.(?:tasks\.Mailer|maven\.reporters\.MavenMailer|plugins\.emailext\.ExtendedEmailPublisher)$/;

/** Such code may call any step. */
export const usesOfUnreadCode = (because: string): HookUses => ({
  parts: ['questions', 'steps', 'history', 'copies'],
  history: true,
  because,
});

function usesOfScript(script: string): HookUses | undefined {
  const outline = outlineOf(script).outline.replace(OTHER_METHOD, '.method');
  if (UNREAD.test(outline)) return usesOfUnreadCode("loads code that the scheduler can't read");
  const step = STEP.exec(outline)?.[0] ?? (/\bCopyArtifact\b/.test(script) && 'CopyArtifact');
  if (step) return usesOfUnreadCode(`calls ${step}`);
  // These names may also stand in an interpolation, or in a shell's script.
  const code = script.replace(/^[ \t]*\/\/.*$/gm, '');
  const own = OF_FLEET.exec(code)?.[0] ?? (/\.\s*(?:getP|p)revious\w+/.test(code) && OF_EARLIER.exec(code)?.[0]);
  const gates = /\bsubmitterParameter\b/.test(code) ? ['gates'] : [];
  if (own) return { parts: ['history', ...gates], history: true, because: `uses ${own}` };
  const history = (HISTORY.exec(outline) ?? HISTORY.exec(code) ?? /\bMailer\b/.exec(code))?.[0];
  return history ? { parts: [], history: true, because: `uses ${/[\w.]+/.exec(history)?.[0]}` } : undefined;
}

/** Undefined for a job that needs none of it. */
export function readHookUses(root: Element): HookUses | undefined {
  const definition = child(root, 'definition');
  if (child(definition, 'script')) return usesOfScript(textOf(definition, 'script'));
  if (definition) return usesOfUnreadCode("has a Jenkinsfile, which the scheduler can't read");
  const parts = partsForBuilders(root);
  if (parts.length > 0)
    return { parts: ['questions', 'history', ...parts], history: true, because: 'has a step that reaches another job' };
  if (/\bJOB_URL\b/.test(root.textContent ?? '')) return { parts: ['history'], history: true, because: 'uses JOB_URL' };
  const elements = descendants(root);
  if (elements.some(({ tagName }) => MAILER.test(tagName)))
    return { parts: [], history: true, because: 'mails when its result changes' };
  const variable = /\bGIT_PREVIOUS_\w+/.exec(root.textContent ?? '')?.[0];
  return variable ? { parts: [], history: true, because: `uses ${variable}` } : undefined;
}
