package jsched

import hudson.AbortException
import hudson.model.BooleanParameterValue
import hudson.model.ParameterValue
import hudson.model.PasswordParameterValue
import hudson.model.RunParameterValue
import hudson.util.Secret
import org.jenkinsci.plugins.structs.describable.UninstantiatedDescribable
import org.jenkinsci.plugins.workflow.actions.LabelAction
import org.jenkinsci.plugins.workflow.graph.FlowNode
import org.jenkinsci.plugins.workflow.steps.StepContext
import org.jenkinsci.plugins.workflow.steps.StepExecution
import org.kohsuke.stapler.CapturedParameterNames
import org.kohsuke.stapler.DataBoundConstructor
import org.kohsuke.stapler.DataBoundSetter

/** The step `build`, which makes a build of the fleet. */
class Build extends FleetStep {
  final String job
  @DataBoundSetter public List<ParameterValue> parameters
  @DataBoundSetter public boolean wait = true
  @DataBoundSetter public boolean waitForStart
  @DataBoundSetter public boolean propagate = true
  @DataBoundSetter public Integer quietPeriod

  @DataBoundConstructor
  @CapturedParameterNames(['job'])
  Build(String job) { this.job = job }

  StepExecution start(StepContext context) {
    String until = waitForStart ? 'started' : wait ? 'ended' : 'queued'
    context.get(FlowNode).addAction(new LabelAction("${until == 'ended' ? 'Building' : 'Scheduling'} ${job}"))
    def args = [job: job, parameters: (parameters ?: []).collect { describe(it) }, wait: wait, waitForStart: waitForStart, quietPeriod: quietPeriod]
    def question = new ChildQuestion(context, 'build', args)
    question.until = until
    question.propagate = propagate
    question.stopsChild = until != 'queued'
    question
  }

  static Map describe(ParameterValue parameter) {
    def of = { String type, value -> [name: parameter.name, type: type, value: value] }
    if (parameter instanceof PasswordParameterValue) return of('password', parameter.value)
    if (parameter instanceof BooleanParameterValue) return of('boolean', parameter.value)
    if (parameter instanceof RunParameterValue) return of('string', parameter.runId)
    String kind = parameter.getClass().simpleName
    if (kind == 'Base64FileParameterValue') {
      // It travels with all of the controller's questions.
      if (parameter.value?.length() > 1400000) throw new AbortException("Jenkins Scheduler: the file for ${parameter.name} is over the limit of 1 MB for a build step. Archive it, and fetch it with copyArtifacts.")
      return of('file', parameter.value ?: '')
    }
    def value = kind in ['LabelParameterValue', 'NodeParameterValue'] ? parameter.label : parameter.value
    if (value instanceof Secret) return of('password', value)
    if (value == null || value instanceof CharSequence || value instanceof Number || value instanceof Boolean) return of('string', "${value == null ? '' : value}".toString())
    throw new AbortException("Jenkins Scheduler: the parameter ${parameter.name} is a ${kind}, which can't travel to another controller. Pass it as a string.")
  }

  static class DescriptorImpl extends FleetStepDescriptor {
    String getFunctionName() { 'build' }

    /** Jenkins stores a step's arguments, and encrypts only those that are `Secret`s. */
    def prepare(argument) {
      argument instanceof Map && argument.parameters instanceof List ? argument + [parameters: argument.parameters.collect { encrypted(it) }] : argument
    }

    static encrypted(parameter) {
      def described = parameter instanceof UninstantiatedDescribable ? parameter : null
      Map fields = described?.arguments ?: (parameter instanceof Map ? parameter : [:])
      boolean isPassword = described?.symbol == 'password' || "${described?.klass ?: fields['$class']}".endsWith('PasswordParameterValue')
      if (!isPassword || !(fields.value instanceof CharSequence)) return parameter
      new PasswordParameterValue("${fields.name}".toString(), fields.value.toString())
    }
  }
}
