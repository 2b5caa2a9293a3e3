import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../../platform/crypto/digest';
import { HOOK_PARTS, type HookPart } from './hook-parts';

/* Loads the Groovy files in `groovy/`: the hook, and the scripts for the script console. */

const FOLDER = join(__dirname, '../../../groovy');

export const groovyFile = (name: string): string => readFileSync(join(FOLDER, `${name}.groovy`), 'utf8');

export interface HookSettings {
  JSCHED_URL?: string;
  JSCHED_ENROLMENT_TOKEN?: string;
  JSCHED_ENROLMENT_TOKEN_FILE?: string;
  JSCHED_CONTROLLER_NAME?: string;
  JSCHED_CONTROLLER_URL?: string;
  JSCHED_JENKINS_USER?: string;
}

/**
 * A Groovy expression for a text. Jenkins reads the file in its own charset, and Groovy expands `\u` even before it
 * reads quotes, so text with unusual characters is percent-encoded.
 */
const literal = (text: string) =>
  /^[\w .:/@+=-]*$/.test(text) ? `'${text}'` : `Jsched.decode('${encodeURIComponent(text).replaceAll("'", '%27')}')`;

/** A part as a Groovy text, which an administrator can still read. */
const quotedSource = (source: string) => `'''${source.replaceAll('\\', '\\\\').replaceAll("'''", "\\'\\'\\'")}'''`;

/** Fills in the map that the script begins as `def NAME = [:]`, if it has one. */
const withSources = (script: string, map: string, sources: () => Record<string, string>) =>
  script.replace(`def ${map} = [:]`, (start) =>
    [start, ...Object.entries(sources()).map(([name, text]) => `${map}['${name}'] = ${quotedSource(text)}`)].join(
      '\n\n',
    ),
  );

/** The files of a folder that may not exist, by name. */
function sourcesIn(folder: string): Record<string, string> {
  const files = existsSync(join(FOLDER, folder)) ? readdirSync(join(FOLDER, folder)) : [];
  const names = files.flatMap((file) => /^(\w+)\.groovy$/.exec(file)?.[1] ?? []);
  return Object.fromEntries(names.sort().map((name) => [name, groovyFile(`${folder}/${name}`)]));
}

const withClasses = (part: string) => [groovyFile(part), ...Object.values(sourcesIn(part))].join('\n');

/** A part that must run without Pipeline gets the source of a library's class as `libraryFile('NAME')`. */
export const partSource = (name: string): string =>
  withSources(withClasses(`hook/parts/${name}`), 'library', () => sourcesIn('hook/library')).replace(
    /libraryFile\('(\w+)'\)/g,
    (_, file: string) => quotedSource(groovyFile(`hook/library/${file}`)),
  );

const sourcesOf = (parts: readonly HookPart[]): Record<string, string> =>
  Object.fromEntries(parts.map(({ name }) => [name, partSource(name)]));

/** The hook with its settings filled in, for `init.groovy.d`. */
export function hookScript(settings: HookSettings): string {
  const install = withSources(groovyFile('hook/install'), 'parts', () => sourcesOf(HOOK_PARTS)).replace(
    /^( {2}(JSCHED_\w+): )''/gm,
    (_, start: string, name: keyof HookSettings) => `${start}${literal(settings[name] ?? '')}`,
  );
  return `${install}\n${groovyFile('hook/loader')}`;
}

/** The parts that the scheduler loads, by name, and a version that changes with any of their code. */
export function loadableHook(): { version: string; sources: Record<string, string>; order: string[] } {
  const sources = sourcesOf(HOOK_PARTS.filter(({ installedOnly }) => !installedOnly));
  return { version: digest(groovyFile('hook/loader'), sources), sources, order: Object.keys(sources) };
}

const ANSWER = 'jsched-answer:';
/** Java limits the length of one string in a class. */
const PIECE = /.{1,60000}/g;

/** The files as one script for the console. The input travels as base64, so that no name in it can become code. */
export function consoleScript(files: string[], input: object): string {
  const pieces = Buffer.from(JSON.stringify(input)).toString('base64').match(PIECE) ?? [];
  return [
    `// Jenkins Scheduler: ${files.at(-1)}`,
    `input = new groovy.json.JsonSlurperClassic().parseText(new String(['${pieces.join("', '")}'].join().decodeBase64(), 'UTF-8'))`,
    `void answer(value) { println('${ANSWER}' + groovy.json.JsonOutput.toJson(value)) }`,
    ...files.map(groovyFile),
  ].join('\n');
}

/** The JSON that a `consoleScript` has printed, unless it failed. */
export const answerIn = (printed: string): string | undefined =>
  printed
    .split('\n')
    .find((line) => line.startsWith(ANSWER))
    ?.slice(ANSWER.length);
