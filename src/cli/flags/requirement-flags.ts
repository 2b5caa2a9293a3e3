import type { Requirements } from '../../fleet/capabilities/capabilities';
import { type Flags, type Pairs, pairs } from './flags';

/* The flags that say what a job or a build requires of a controller. */

export interface RequirementOptions {
  labels?: string;
  language?: string;
  tool?: Pairs;
}

export const REQUIREMENT_FLAGS: Flags = {
  '--labels <expression>': 'needs a controller with these labels, as "docker && !arm"',
  '--language <name>': 'needs a controller for this language',
  '--tool <name=version>': { about: 'needs this tool, as jdk=17 or "maven=>=3.6"; repeat it for more', parse: pairs },
};

export const requiresOf = ({ labels, language, tool }: RequirementOptions): Requirements => ({
  labels,
  language,
  tools: tool,
});
