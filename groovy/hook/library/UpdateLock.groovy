package jsched

import hudson.AbortException
import org.jenkinsci.plugins.workflow.steps.StepContext
import org.jenkinsci.plugins.workflow.steps.StepExecution
import org.kohsuke.stapler.CapturedParameterNames
import org.kohsuke.stapler.DataBoundConstructor

/** Fails in place of the plugin's step, which would change this controller's resources, and not those that `lock` uses. */
class UpdateLock extends FleetStep {
  @DataBoundConstructor
  @CapturedParameterNames([])
  UpdateLock() {}

  static refuse() {
    throw new AbortException('Jenkins Scheduler: updateLock can\'t change the fleet\'s resources. Run "jsched resources save" with an admin\'s token.')
  }

  StepExecution start(StepContext context) { refuse() }

  static class DescriptorImpl extends FleetStepDescriptor {
    String getFunctionName() { 'updateLock' }

    def prepare(argument) { UpdateLock.refuse() }
  }
}
