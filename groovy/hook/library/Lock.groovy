package jsched

import hudson.AbortException
import org.jenkinsci.plugins.workflow.steps.StepContext
import org.jenkinsci.plugins.workflow.steps.StepExecution
import org.kohsuke.stapler.CapturedParameterNames
import org.kohsuke.stapler.DataBoundConstructor
import org.kohsuke.stapler.DataBoundSetter

/** The step `lock`, which holds across the fleet. The scheduler checks the arguments' values. */
class Lock extends FleetStep {
  static final List<String> ARGUMENTS = [
    'resource', 'label', 'quantity', 'reason', 'extra', 'variable', 'skipIfLocked', 'inversePrecedence', 'priority',
    'resourceSelectStrategy', 'timeoutForAllocateResource', 'timeoutUnit']

  final String resource
  @DataBoundSetter public String label
  @DataBoundSetter public int quantity
  @DataBoundSetter public String reason
  @DataBoundSetter public List<Object> extra
  @DataBoundSetter public String variable
  @DataBoundSetter public boolean skipIfLocked
  @DataBoundSetter public boolean inversePrecedence
  @DataBoundSetter public int priority
  @DataBoundSetter public String resourceSelectStrategy
  @DataBoundSetter public long timeoutForAllocateResource
  @DataBoundSetter public String timeoutUnit

  @DataBoundConstructor
  @CapturedParameterNames(['resource'])
  Lock(String resource) { this.resource = resource }

  StepExecution start(StepContext context) {
    Map args = ARGUMENTS.collectEntries { [it, this[it]] }
    args.extra = extra?.collect { part ->
      part instanceof Map ? part.collectEntries { key, value -> [key.toString(), value?.toString()] } : [resource: part?.toString()]
    }
    new LockQuestion(context, 'lock', args)
  }

  static class DescriptorImpl extends FleetStepDescriptor {
    String getFunctionName() { 'lock' }

    boolean takesImplicitBlockArgument() { true }

    /** Jenkins only warns of an argument that a step doesn't know. */
    def prepare(argument) {
      def unknown = argument instanceof Map ? argument.keySet()*.toString() - Lock.ARGUMENTS : []
      if (unknown) throw new AbortException("Jenkins Scheduler: lock has no argument ${unknown.join(', ')}. It takes ${Lock.ARGUMENTS.join(', ')}.")
      argument
    }
  }
}
