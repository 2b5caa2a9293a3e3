package jsched

import hudson.AbortException
import org.jenkinsci.plugins.workflow.steps.StepContext
import org.jenkinsci.plugins.workflow.steps.StepExecution
import org.kohsuke.stapler.CapturedParameterNames
import org.kohsuke.stapler.DataBoundConstructor

/** Takes the place of the step `throttle`, which would count the `node` blocks of one controller only. */
class Throttle extends FleetStep {
  final List<String> categories

  @DataBoundConstructor
  @CapturedParameterNames(['categories'])
  Throttle(List<String> categories) { this.categories = categories }

  StepExecution start(StepContext context) {
    throw new AbortException('Jenkins Scheduler: the step throttle would count the builds of one controller only. ' +
      'Use lock(label: ..., quantity: 1) for a part of a build, or throttleJobProperty for all of it.')
  }

  static class DescriptorImpl extends FleetStepDescriptor {
    String getFunctionName() { 'throttle' }

    boolean takesImplicitBlockArgument() { true }
  }
}
