package jsched

import hudson.model.Run
import hudson.model.TaskListener
import org.jenkinsci.plugins.workflow.graph.FlowNode
import org.jenkinsci.plugins.workflow.steps.Step
import org.jenkinsci.plugins.workflow.steps.StepDescriptor

/** Describes a step that asks the scheduler. Jenkins doesn't list it: `Caller` hands it to the Pipeline. */
abstract class FleetStepDescriptor extends StepDescriptor {
  /** After a restart Jenkins finds no descriptor for the step, and shows this in the log. */
  String getId() { functionName }

  String getDisplayName() { functionName }

  Set<? extends Class<?>> getRequiredContext() { [Run, TaskListener, FlowNode] as Set }

  /** Changes an argument before Jenkins stores it with the step. */
  def prepare(argument) { argument }

  /** Whether a plugin's step does what this one does, on one controller. */
  boolean replaces(Step step) { step.descriptor.functionName == functionName }

  /** The sources of variables that the step's arguments need, by name. */
  Map<String, String> moreVariables() { [:] }
}
