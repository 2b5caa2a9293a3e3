package jsched

import org.jenkinsci.plugins.workflow.steps.StepContext
import org.jenkinsci.plugins.workflow.steps.StepExecution
import org.kohsuke.stapler.CapturedParameterNames
import org.kohsuke.stapler.DataBoundConstructor
import org.kohsuke.stapler.DataBoundSetter

/** The step `waitForBuild`, which waits for a build of the fleet. */
class WaitForBuild extends FleetStep {
  final String runId
  @DataBoundSetter public boolean propagate
  @DataBoundSetter public boolean propagateAbort

  @DataBoundConstructor
  @CapturedParameterNames(['runId'])
  WaitForBuild(String runId) { this.runId = runId }

  StepExecution start(StepContext context) {
    def question = new ChildQuestion(context, 'waitForBuild', [runId: runId, propagateAbort: propagateAbort])
    question.until = 'ended'
    question.propagate = propagate
    question.stopsChild = propagateAbort
    question
  }

  static class DescriptorImpl extends FleetStepDescriptor {
    String getFunctionName() { 'waitForBuild' }
  }
}
