const escape = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

export function parameters(...names) {
  const definitions = names.map(
    (name) => `<hudson.model.StringParameterDefinition><name>${name}</name></hudson.model.StringParameterDefinition>`,
  );
  const list = `<parameterDefinitions>${definitions.join('')}</parameterDefinitions>`;
  return `<properties><hudson.model.ParametersDefinitionProperty>${list}</hudson.model.ParametersDefinitionProperty></properties>`;
}

export const shell = (script) => `<hudson.tasks.Shell><command>${escape(script)}</command></hudson.tasks.Shell>`;

export const freestyle = (script, extra = '') => `<project>${extra}<builders>${shell(script)}</builders></project>`;

export function pipeline(script, extra = '') {
  const type = 'org.jenkinsci.plugins.workflow.cps.CpsFlowDefinition';
  const definition = `<definition class="${type}"><script>${escape(script)}</script><sandbox>true</sandbox></definition>`;
  return `<flow-definition>${extra}${definition}</flow-definition>`;
}

export const git = (url, branch) => `<scm class="hudson.plugins.git.GitSCM">
  <configVersion>2</configVersion>
  <userRemoteConfigs><hudson.plugins.git.UserRemoteConfig><url>${url}</url></hudson.plugins.git.UserRemoteConfig></userRemoteConfigs>
  <branches><hudson.plugins.git.BranchSpec><name>${branch}</name></hudson.plugins.git.BranchSpec></branches>
</scm>`;

export const CONCURRENT = '<concurrentBuild>true</concurrentBuild>';

/** A freestyle job whose builds may run side by side. */
export const concurrentJob = (script, extra = '') => freestyle(script, CONCURRENT + extra);

/** Sleeps for T seconds. Its builds may run side by side. */
export const sleeper = (...names) => concurrentJob('sleep $T', parameters('T', ...names));
export const FOR_LONG = { parameters: { T: 600 } };
export const AT_ONCE = { parameters: { T: 0 } };

/** Parameters of any kind, as `{ Boolean: { DRY: '<defaultValue>true</defaultValue>' } }`. */
export function typedParameters(kinds) {
  const definitions = Object.entries(kinds).flatMap(([kind, named]) =>
    Object.entries(named).map(
      ([name, inner]) =>
        `<hudson.model.${kind}ParameterDefinition><name>${name}</name>${inner}</hudson.model.${kind}ParameterDefinition>`,
    ),
  );
  return parameters().replace('</parameterDefinitions>', () => `${definitions.join('')}</parameterDefinitions>`);
}
