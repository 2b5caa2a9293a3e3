/* The XML of the Parameterized Trigger plugin, as Jenkins writes it. */

export const PLUGIN = 'hudson.plugins.parameterizedtrigger';

/** An element of one of the plugin's classes. A field's value is XML. */
export function ofPlugin(name: string, fields: Record<string, string | number | boolean> = {}): string {
  const inner = Object.entries(fields).map(([field, value]) => `<${field}>${value}</${field}>`);
  return `<${PLUGIN}.${name}>${inner.join('')}</${PLUGIN}.${name}>`;
}

export const predefined = (...lines: string[]) =>
  ofPlugin('PredefinedBuildParameters', { properties: lines.join('\n') });

export const CURRENT_PARAMETERS = ofPlugin('CurrentBuildParameters');

const ORDINALS = { UNSTABLE: 1, FAILURE: 2 };
type Threshold = keyof typeof ORDINALS;

/** From which of the child's results the step fails, or the build is marked as failed or unstable. */
export const thresholds = (given: Partial<Record<'buildStepFailure' | 'failure' | 'unstable', Threshold>>) =>
  Object.entries(given)
    .map(
      ([kind, name]) => `<${kind}Threshold><name>${name}</name><ordinal>${ORDINALS[name]}</ordinal></${kind}Threshold>`,
    )
    .join('');

/** With `block`, the step waits. */
export const triggerStep = (projects: string, fields: Record<string, string> = {}) =>
  ofPlugin('TriggerBuilder', {
    configs: ofPlugin('BlockableBuildTriggerConfig', { configs: '', projects, condition: 'ALWAYS', ...fields }),
  });

export const postBuildTrigger = (...configs: Record<string, string | boolean>[]) =>
  ofPlugin('BuildTrigger', {
    configs: configs.map((fields) => ofPlugin('BuildTriggerConfig', { configs: '', ...fields })).join(''),
  });
