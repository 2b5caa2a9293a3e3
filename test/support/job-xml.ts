export * from '../../rig/job-xml.mjs';

/** The parameter ON, of the Node and Label Parameter plugin. */
export function labelParameter(kind: 'Node' | 'Label', fields: string) {
  const tag = `org.jvnet.jenkins.plugins.nodelabelparameter.${kind}ParameterDefinition`;
  const definition = `<${tag} plugin="nodelabelparameter@1.7.2"><name>ON</name>${fields}</${tag}>`;
  const property = 'hudson.model.ParametersDefinitionProperty';
  return `<properties><${property}><parameterDefinitions>${definition}</parameterDefinitions></${property}></properties>`;
}

/** The job property "This build requires lockable resources", as `{ resourceNames: 'db' }`, after any other `properties`. */
export function requiredResources(fields: Record<string, string | number>, properties = '<properties></properties>') {
  const tag = 'org.jenkins.plugins.lockableresources.RequiredResourcesProperty';
  const inner = Object.entries(fields).map(([name, value]) => `<${name}>${value}</${name}>`);
  return properties.replace(
    '</properties>',
    () => `<${tag} plugin="lockable-resources">${inner.join('')}</${tag}></properties>`,
  );
}
