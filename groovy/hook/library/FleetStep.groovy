package jsched

import org.jenkinsci.plugins.workflow.steps.Step
import org.jenkinsci.plugins.workflow.steps.StepDescriptor

/** A step that asks the scheduler. Its descriptor is its nested class `DescriptorImpl`, which Jenkins doesn't list. */
abstract class FleetStep extends Step {
  StepDescriptor getDescriptor() { getClass().classLoader.loadClass(getClass().name + '$DescriptorImpl').newInstance() }
}
