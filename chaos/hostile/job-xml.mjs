export const shell = (command) => `<hudson.tasks.Shell><command>${command}</command></hudson.tasks.Shell>`;

export const job = (extra = '', steps = shell('true')) =>
  `<project><concurrentBuild>true</concurrentBuild>${extra}<builders>${steps}</builders></project>`;

export const parameters = (kind, ...names) =>
  `<properties><hudson.model.ParametersDefinitionProperty><parameterDefinitions>${names
    .map(
      (name) =>
        `<hudson.model.${kind}ParameterDefinition><name>${name}</name></hudson.model.${kind}ParameterDefinition>`,
    )
    .join('')}</parameterDefinitions></hudson.model.ParametersDefinitionProperty></properties>`;

export const trigger = (type, spec) =>
  `<triggers><hudson.triggers.${type}><spec>${spec}</spec></hudson.triggers.${type}></triggers>`;

/** It checks the repository out, and takes its pushes. */
export const polling = (url, branch, extensions = '') => `<scm class="hudson.plugins.git.GitSCM">
  <userRemoteConfigs><hudson.plugins.git.UserRemoteConfig><url>${url}</url></hudson.plugins.git.UserRemoteConfig></userRemoteConfigs>
  <branches><hudson.plugins.git.BranchSpec><name>${branch}</name></hudson.plugins.git.BranchSpec></branches>
  <extensions>${extensions}</extensions>
</scm>${trigger('SCMTrigger', 'H/5 * * * *')}`;

export const onlyPaths = (pattern) =>
  `<hudson.plugins.git.extensions.impl.PathRestriction><includedRegions>${pattern}</includedRegions></hudson.plugins.git.extensions.impl.PathRestriction>`;
