package jsched

import hudson.EnvVars
import hudson.model.AbstractBuild
import hudson.model.ParametersAction
import hudson.model.Run
import hudson.model.TaskListener
import hudson.tasks.Fingerprinter
import org.xml.sax.SAXException

/** Makes the question of `copyArtifacts`. The part `copies` compiles this too, so it imports from no plugin. */
class CopyRequest {
  static final TEXTS = ['projectName', 'parameters', 'filter', 'excludes', 'target']
  static final FLAGS = ['flatten', 'optional', 'fingerprintArtifacts', 'includeBuildNumberInTargetPath']

  /** As in the plugin, the variables are the run's, and not those of an enclosing `withEnv`. */
  static Map of(written, Map selector, Run run, TaskListener listener) {
    EnvVars env = run.getEnvironment(listener)
    if (run instanceof AbstractBuild) env.putAll(run.buildVariables)
    else run.getActions(ParametersAction).each { action -> action.parameters.each { it.buildEnvironment(run, env) } }

    if (selector?.type =~ /^buildParameter$|ParameterizedBuildSelector$/) selector = selectorNamed(selector.parameterName ?: selector.value ?: '', env)
    // That option finds builds by the run's fingerprints, so without any it changes nothing.
    if (!(run instanceof AbstractBuild && run.getAction(Fingerprinter.FingerprintAction))) selector?.remove('allowUpstreamDependencies')
    TEXTS.collectEntries { [it, env.expand((written[it] ?: '').trim())] } + FLAGS.collectEntries { [it, written[it] as boolean] } +
      [selector: selector?.findAll { it.value != null }?.collectEntries { name, value -> [name, env.expand(value.toString())] }]
  }

  /** The plugin's builder, as a `config.xml` has it. */
  static Map ofXml(String xml, Run run, TaskListener listener) {
    def builder = new XmlSlurper().parseText(xml)
    Map fields = fieldsOf(builder)
    Map written = fields + FLAGS.collectEntries { [it, fields[it] == 'true'] } +
      [projectName: fields.project ?: fields.projectName, fingerprintArtifacts: fields.doNotFingerprintArtifacts != 'true']
    String type = builder.selector.'@class'.text()
    Map selector = type ? fieldsOf(builder.selector) + [type: type] : [type: 'lastSuccessful', stable: fields.stable]
    of(written, selector, run, listener) + [resultVariableSuffix: fields.resultVariableSuffix?.trim()]
  }

  private static Map selectorNamed(name, EnvVars env) {
    String text = name.toString()
    try {
      def element = new XmlSlurper().parseText((text.contains('<') ? text : text.contains('$') ? env.expand(text) : env.get(text)) ?: '')
      return fieldsOf(element) + [type: element.name()]
    } catch (SAXException ignored) {
      return [type: 'none']
    }
  }

  private static Map fieldsOf(element) { element.children().collectEntries { [it.name(), it.text()] } }
}
