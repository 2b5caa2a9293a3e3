import { CONCURRENT, shell, typedParameters } from '../../rig/job-xml.mjs';

export { shell };

export const job = (extra = '', steps = shell('true')) =>
  `<project>${CONCURRENT}${extra}<builders>${steps}</builders></project>`;

export const parameters = (kind, ...names) =>
  typedParameters({ [kind]: Object.fromEntries(names.map((name) => [name, ''])) });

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
