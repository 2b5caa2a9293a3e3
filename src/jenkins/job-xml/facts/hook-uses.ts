import { outlineOf } from '../../syntax/script-outline';
import { child, children, type Element, textOf } from '../dom/xml';
import { partsForBuilders } from './hook-builders';
import { readOrderFacts } from './order-rules';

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
const OTHER_METHOD = /(?<!\b(?:steps|script|this))\.\s*(?:build|lock|load|library|evaluate)\b/g;
/** A script that hands itself on may call a step under any name, as in `context.build(...)`. */
const HANDS_ITSELF_ON = /\bthis\b(?!\s*\.)|[=(,:]\s*steps\b(?!\s*[.{])/;
const DOCKER_BUILD = /\bdocker\s*\.\s*build\b/g;
const UNREAD = new RegExp(String.raw`@[\w.]*Library\b|${call('library|load|evaluate').source}`);
/** The outline leaves these out with their strings. */
const STEP_IN_INTERPOLATION = /\$\{[^{}\n]{0,200}?(?<![\w$.])(build|waitForBuild)(?=\s*\(|\s+job\s*:)/;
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
/** Any other may compare the build with the one before it, as a mailer or a quality gate does, or wait for that one. */
const PLAIN_PUBLISHER =
  /^(?:hudson\.tasks\.(?:ArtifactArchiver|BuildTrigger|Fingerprinter|JavadocArchiver|junit\.)|hudson\.plugins\.ws__cleanup\.|htmlpublisher\.|jenkins\.plugins\.publish__over)/;

/** Such code may call any step. */
export const usesOfUnreadCode = (because: string): HookUses => ({
  parts: ['questions', 'steps', 'history', 'copies', 'supersede'],
  history: true,
  because,
});

function usesOfScript(script: string): HookUses | undefined {
  const whole = outlineOf(script).outline;
  const outline = whole.replace(HANDS_ITSELF_ON.test(whole) ? DOCKER_BUILD : OTHER_METHOD, '.method');
  if (UNREAD.test(outline)) return usesOfUnreadCode("loads code that the scheduler can't read");
  const step =
    STEP.exec(outline)?.[0] ??
    STEP_IN_INTERPOLATION.exec(script)?.[1] ??
    (/\bCopyArtifact\b/.test(script) && 'CopyArtifact');
  if (step) return usesOfUnreadCode(`calls ${step}`);
  // These names may also stand in an interpolation, or in a shell's script.
  const code = script.replace(/^[ \t]*\/\/.*$/gm, '');
  const own = OF_FLEET.exec(code)?.[0] ?? (/\.\s*(?:getP|p)revious\w+/.test(code) && OF_EARLIER.exec(code)?.[0]);
  const gates = /\bsubmitterParameter\b/.test(code) ? ['gates'] : [];
  if (own) return { parts: ['history', ...gates], history: true, because: `uses ${own}` };
  const history = (HISTORY.exec(outline) ?? HISTORY.exec(code) ?? /\bMailer\b/.exec(code))?.[0];
  return history ? { parts: [], history: true, because: `uses ${/[\w.]+/.exec(history)?.[0]}` } : undefined;
}

function usesOfSteps(root: Element): HookUses | undefined {
  const definition = child(root, 'definition');
  if (child(definition, 'script')) return usesOfScript(textOf(definition, 'script'));
  if (definition) return usesOfUnreadCode("has a Jenkinsfile, which the scheduler can't read");
  const parts = partsForBuilders(root);
  if (parts.length > 0)
    return { parts: ['questions', 'history', ...parts], history: true, because: 'has a step that reaches another job' };
  if (/\bJOB_URL\b/.test(root.textContent ?? '')) return { parts: ['history'], history: true, because: 'uses JOB_URL' };
  const publisher = [...children(child(root, 'publishers')), ...children(child(root, 'reporters'))].find(
    ({ tagName }) => !PLAIN_PUBLISHER.test(tagName),
  );
  if (publisher) return { parts: [], history: true, because: `has the post-build action ${publisher.tagName}` };
  const variable = /\bGIT_PREVIOUS_\w+/.exec(root.textContent ?? '')?.[0];
  return variable ? { parts: [], history: true, because: `uses ${variable}` } : undefined;
}

/** Undefined for a job that needs none of it. */
export function readHookUses(root: Element): HookUses | undefined {
  const uses = usesOfSteps(root);
  const { own, script } = readOrderFacts(root) ?? {};
  if (!(own?.abortPrevious || script?.abortPrevious) || uses?.parts.includes('supersede')) return uses;
  // A plain stop gives another result, and is repeated, which would cut the build's clean-up short.
  return {
    history: false,
    ...uses,
    parts: [...(uses?.parts ?? []), 'supersede'],
    because: 'aborts its previous build',
  };
}
