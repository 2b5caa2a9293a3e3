/** Recordings and answers both go through this, so that what varies from run to run doesn't count. */

const ESCAPE = '\u001b';

const VARYING_TEXT: [RegExp, string][] = [
  [/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, '{{UUID}}'],
  [/(\/[\w.-]+)+(?=\/workspace\/)/g, '{{JENKINS_HOME}}'],
  [/(\/[\w.-]+)+\/jenkins\d+\.sh/g, '{{TMP}}/jenkins{{N}}.sh'],
  [/\{AQAAA[\w+/=]+\}/g, '{{ENCRYPTED}}'],
  [/^<\?xml version='1.1' encoding='UTF-8'\?>/g, '<?xml version="1.1" encoding="UTF-8"?>'],
  [/( plugin="[\w-]+)@[^"]+/g, '$1'],
  [new RegExp(`(^|ha:)([\\w+/=]{100,}|\\{\\{BASE64\\*\\d+\\}\\})(?=${ESCAPE}\\[0m)`, 'g'), '$1{{NOTE}}'],
  [/(\t(at|\.\.\.) .*\n)+/g, '\tat {{STACK}}\n'],
  [/(remote host |^)\d+\.\d+\.\d+\.\d+/g, '$1{{CLIENT_IP}}'],
  [/(Expires in|ETA:) [^)]+/g, '$1 {{TIME}}'],
  [/(Resuming build at|Ready to run at) .*/g, '$1 {{TIME}}'],
  [/^\+ echo \d{3,}$/gm, '+ echo {{PID}}'],
  // Jenkins writes this line and "Aborted by" in either order.
  [/Sending interrupt signal to process\n/g, ''],
];

/** The fields that hold times and sizes, of which the comparison checks only whether they are above zero. */
const VARYING_NUMBERS =
  /^(timestamp|duration|inQueueSince|buildableStartMilliseconds|size|totalSize|.*PhysicalMemory)$/;
const IGNORED_FIELDS = /^(estimatedDuration|progress|average|diff|path|.*SwapSpace|crumb|ArchitectureMonitor)$/;

/** Every plugin adds actions of its own. These are the ones with something in them for a client. */
const TELLING_ACTIONS = /\.(ParametersAction|CauseAction|InterruptedBuildAction|ParametersDefinitionProperty)$/;

export function expandRepeats(text: string) {
  return text.replace(/\{\{(?!BASE64)([^{}]+)\*(\d+)\}\}/g, (_, unit, count) => unit.repeat(Number(count)));
}

export function normalizeText(text: string) {
  return VARYING_TEXT.reduce((result, [pattern, standIn]) => result.replace(pattern, standIn), expandRepeats(text));
}

export function normalizeJson(value: unknown, key = ''): unknown {
  if (typeof value === 'string') return normalizeText(value);
  if (typeof value === 'number' && VARYING_NUMBERS.test(key)) return value > 0 ? 'positive' : value;
  if (Array.isArray(value)) {
    const kept = key === 'actions' ? value.filter((action) => TELLING_ACTIONS.test(action._class)) : value;
    const entries = kept.map((each) => normalizeJson(each));
    if (key !== 'executors') return entries;
    // Jenkins picks any free executor.
    const unnumbered = entries.map((each) => ({ ...(each as object), number: undefined }));
    return unnumbered.sort((a, b) => sortKey(a).localeCompare(sortKey(b)));
  }
  if (value === null || typeof value !== 'object') return value;
  const fields = Object.entries(value).filter(([name]) => !IGNORED_FIELDS.test(name.split('.').at(-1)!));
  return Object.fromEntries(fields.map(([name, each]) => [name, normalizeJson(each, name)]));
}

const sortKey = (executor: { currentExecutable?: { url: string } }) => executor.currentExecutable?.url ?? '';

/** The words of an HTML page, without its markup. */
export function pageText(html: string) {
  const entities = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'", '#039': "'", '#39': "'" };
  return html
    .replace(/<(script|style)\b.*?<\/\1>|<[^>]*>/gs, ' ')
    .replace(/&(#?\w+);/g, (whole, name) => entities[name] ?? whole)
    .replace(/\s+/g, ' ');
}
