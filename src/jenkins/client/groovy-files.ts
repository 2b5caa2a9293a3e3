import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/* Loads the Groovy files in `groovy/`: the hook, and the scripts for the script console. */

export const groovyFile = (name: string): string =>
  readFileSync(join(__dirname, '../../../groovy', `${name}.groovy`), 'utf8');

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

/** The hook with its settings filled in, for `init.groovy.d`. */
export const hookScript = (settings: HookSettings): string =>
  groovyFile('hook').replace(
    /^( {2}(JSCHED_\w+): )''/gm,
    (_, start: string, name: keyof HookSettings) => `${start}${literal(settings[name] ?? '')}`,
  );
