package jsched

import hudson.FilePath
import hudson.model.Run
import hudson.model.TaskListener
import java.util.concurrent.TimeUnit
import jenkins.model.Jenkins
import org.jenkinsci.plugins.structs.describable.UninstantiatedDescribable
import org.jenkinsci.plugins.workflow.steps.StepContext
import org.jenkinsci.plugins.workflow.steps.StepExecution
import org.kohsuke.stapler.CapturedParameterNames
import org.kohsuke.stapler.DataBoundConstructor
import org.kohsuke.stapler.DataBoundSetter

/** The step `copyArtifacts`. The scheduler chooses the build, and sends its files to the part `copies`. */
class CopyArtifacts extends FleetStep {
  /** `upstream` is a symbol of Jenkins itself too. */
  static final SELECTORS = ['lastSuccessful', 'lastCompleted', 'lastWithArtifacts', 'latestSavedBuild', 'specific', 'permalink', 'buildParameter']

  final String projectName
  @DataBoundSetter public Object selector
  @DataBoundSetter public String parameters, filter, excludes, target
  @DataBoundSetter public boolean flatten, optional, fingerprintArtifacts, includeBuildNumberInTargetPath
  /** As in the plugin, only a freestyle build gets the variable. */
  @DataBoundSetter public String resultVariableSuffix

  @DataBoundConstructor
  @CapturedParameterNames(['projectName'])
  CopyArtifacts(String projectName) { this.projectName = projectName }

  StepExecution start(StepContext context) {
    new Copying(context, CopyRequest.of(this, fieldsOf(selector), context.get(Run), context.get(TaskListener)))
  }

  private static Map fieldsOf(selector) {
    if (selector == null) return null
    if (selector instanceof Map) return selector + [type: selector['$class'] ?: '']
    def call = selector instanceof UninstantiatedDescribable ? selector : UninstantiatedDescribable.from(selector)
    call.arguments + [type: call.symbol ?: call.klass, value: call.arguments[UninstantiatedDescribable.ANONYMOUS_KEY]]
  }

  static class Copying extends Question {
    private static final long serialVersionUID = 1

    Copying(StepContext context, Map args) { super(context, 'copyArtifacts', args) }

    FilePath workspace() { context.get(FilePath) }

    void onReply(String state, Object value) {
      if (state == 'done') context.onSuccess(null)
      // The state names the chosen build, which a crash must not lose once its files begin to arrive.
      else context.saveState().get(1, TimeUnit.MINUTES)
    }
  }

  static class DescriptorImpl extends FleetStepDescriptor {
    String getFunctionName() { 'copyArtifacts' }

    Set<? extends Class<?>> getRequiredContext() { super.getRequiredContext() + [FilePath] }

    /** The selectors are the plugin's symbols, where there is the plugin. */
    Map<String, String> moreVariables() {
      if (Jenkins.get().getPlugin('copyartifact')) return [:]
      CopyArtifacts.SELECTORS.collectEntries { name ->
        [name, "def call(given = [:]) { [\$class: '${name}'] + (given instanceof Map ? given : [value: given]) }".toString()]
      }
    }
  }
}
