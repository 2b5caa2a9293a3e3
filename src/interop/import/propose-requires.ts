import type { Requirements } from '../../fleet/capabilities/capabilities';
import type { ToolInstallation } from '../../jenkins/job-xml/facts/job-uses';
import { groupBy } from '../../platform/util/group-by';

/** The fleet's name of each tool, with a pattern for Jenkins' kind of installation or a team's name for it. */
const TOOLS = Object.entries({
  jdk: /jdk|^java|temurin|corretto|zulu/i,
  maven: /maven|mvn|^m[23]$/i,
  gradle: /gradle/i,
  ant: /^(apache[ _-]?)?ant(?![a-z])/i,
  node: /^node/i,
  go: /^go(lang)?(?![a-z])/i,
  cmake: /cmake/i,
});
const PROCESSOR = /(?:x86[_-]|x|amd|arm|aarch|win)(?:64|86|32)|(?:32|64)[ -]?(?:bit|位)/gi;

/** The version in an installation's name, or `*` where the name doesn't tell, as "Default" or "maven339". */
function versionIn(tool: string, name: string): string {
  const [first = '', ...rest] = /\d+(?:\.\d{1,9})*/.exec(name.replace(PROCESSOR, ''))?.[0].split('.') ?? [];
  if (!/^\d\d?$/.test(first)) return '*';
  if (tool === 'jdk') return first === '1' ? (rest[0] ?? '*') : first;
  return [first, ...rest].slice(0, 3).join('.');
}

/** Joins label expressions with &&, since the whole of a build runs on one controller. */
export const allLabels = (labels: string[]): string =>
  labels.map((label) => (labels.length > 1 && /[|>]/.test(label) ? `(${label})` : label)).join(' && ');

/** What a job should require, going by its tools' names. Its `<assignedNode>` and its steps' labels count anyway. */
export function proposeRequires(installations: ToolInstallation[]): Requirements {
  const found = installations.flatMap(({ kind, name }) => {
    const tool = TOOLS.find(([, spelling]) => spelling.test(kind ?? name))?.[0];
    return tool ? { tool, version: versionIn(tool, name) } : [];
  });
  // A requirement has only one version, so two become `*`. Each installation is checked by its name as well.
  const tools = [...groupBy(found, ({ tool }) => tool)].map(([tool, uses]) => {
    const [version = '*', other] = new Set(uses.map((use) => use.version));
    return [tool, other ? '*' : version] as const;
  });
  return tools.length > 0 ? { tools: Object.fromEntries(tools) } : {};
}
