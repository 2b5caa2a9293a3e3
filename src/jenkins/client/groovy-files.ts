import { readFileSync } from 'node:fs';
import { join } from 'node:path';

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

/** Jenkins reads the file in its own charset, and Groovy reads `\u` even before quotes, so odd text is percent-encoded. */
const literal = (text: string) =>
  /^[\w .:/@+=-]*$/.test(text) ? `'${text}'` : `Jsched.decode('${encodeURIComponent(text).replaceAll("'", '%27')}')`;

/** The file for `init.groovy.d`. */
export const hookScript = (settings: HookSettings): string =>
  groovyFile('hook').replace(
    /^( {2}(JSCHED_\w+): )''/gm,
    (_, start: string, name: keyof HookSettings) => `${start}${literal(settings[name] ?? '')}`,
  );
