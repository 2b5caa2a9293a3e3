const escape = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

export function parameters(...names: string[]) {
  const definitions = names.map(
    (name) => `<hudson.model.StringParameterDefinition><name>${name}</name></hudson.model.StringParameterDefinition>`,
  );
  const list = `<parameterDefinitions>${definitions.join('')}</parameterDefinitions>`;
  return `<properties><hudson.model.ParametersDefinitionProperty>${list}</hudson.model.ParametersDefinitionProperty></properties>`;
}

export const shell = (script: string) =>
  `<hudson.tasks.Shell><command>${escape(script)}</command></hudson.tasks.Shell>`;

export const freestyle = (script: string, extra = '') =>
  `<project>${extra}<builders>${shell(script)}</builders></project>`;

export function pipeline(script: string, extra = '') {
  const type = 'org.jenkinsci.plugins.workflow.cps.CpsFlowDefinition';
  const definition = `<definition class="${type}"><script>${escape(script)}</script><sandbox>true</sandbox></definition>`;
  return `<flow-definition>${extra}${definition}</flow-definition>`;
}

export const git = (url: string, branch: string) => `<scm class="hudson.plugins.git.GitSCM">
  <configVersion>2</configVersion>
  <userRemoteConfigs><hudson.plugins.git.UserRemoteConfig><url>${url}</url></hudson.plugins.git.UserRemoteConfig></userRemoteConfigs>
  <branches><hudson.plugins.git.BranchSpec><name>${branch}</name></hudson.plugins.git.BranchSpec></branches>
</scm>`;

export const CONCURRENT = '<concurrentBuild>true</concurrentBuild>';

/** Sleeps for T seconds. Its builds may run side by side. */
export const sleeper = (...names: string[]) => freestyle('sleep $T', CONCURRENT + parameters('T', ...names));
export const FOR_LONG = { parameters: { T: 600 } };
export const AT_ONCE = { parameters: { T: 0 } };

/** Parameters of any kind, as `{ Boolean: { DRY: '<defaultValue>true</defaultValue>' } }`. */
export function typedParameters(kinds: Record<string, Record<string, string>>) {
  const definitions = Object.entries(kinds).flatMap(([kind, named]) =>
    Object.entries(named).map(
      ([name, inner]) =>
        `<hudson.model.${kind}ParameterDefinition><name>${name}</name>${inner}</hudson.model.${kind}ParameterDefinition>`,
    ),
  );
  return parameters().replace('</parameterDefinitions>', () => `${definitions.join('')}</parameterDefinitions>`);
}
