package jsched

import hudson.AbortException
import hudson.model.TaskListener
import org.jenkinsci.plugins.workflow.actions.LabelAction
import org.jenkinsci.plugins.workflow.actions.TagsAction
import org.jenkinsci.plugins.workflow.graph.FlowNode
import org.jenkinsci.plugins.workflow.graphanalysis.LinearScanner
import org.jenkinsci.plugins.workflow.steps.StepContext
import org.jenkinsci.plugins.workflow.steps.StepExecution
import org.kohsuke.stapler.CapturedParameterNames
import org.kohsuke.stapler.DataBoundConstructor
import org.kohsuke.stapler.DataBoundSetter

/** The step `milestone`, which the builds of a job pass in order, wherever they run. */
class Milestone extends FleetStep {
  /** The ordinal is kept as a tag of the step's node, as Jenkins couldn't load an action of our own class again. */
  static final String TAG = 'JSCHED_MILESTONE'

  final Integer ordinal
  @DataBoundSetter public String label
  @DataBoundSetter public boolean unsafe

  @DataBoundConstructor
  @CapturedParameterNames(['ordinal'])
  Milestone(Integer ordinal) { this.ordinal = ordinal }

  StepExecution start(StepContext context) {
    FlowNode node = context.get(FlowNode)
    if (label) node.addAction(new LabelAction(label))
    def heads = node.execution.currentHeads
    if (heads.size() > 1 && !unsafe) throw new AbortException('Using a milestone step inside parallel is not allowed')
    Integer previous = lastOrdinalBefore(heads[0])
    if (ordinal != null && previous != null && ordinal <= previous)
      throw new AbortException("Invalid ordinal ${ordinal}, as the previous one was ${previous}")
    int next = ordinal != null ? ordinal : previous != null ? previous + 1 : 0
    def tags = new TagsAction()
    tags.addTag(TAG, next as String)
    node.addAction(tags)
    context.get(TaskListener).logger.println("Trying to pass milestone ${next}")
    new MilestoneQuestion(context, next)
  }

  static Integer lastOrdinalBefore(FlowNode head) {
    def scanner = new LinearScanner()
    scanner.setup(head)
    for (FlowNode node : scanner) {
      String tag = TagsAction.getTagValue(node, TAG)
      if (tag != null) return tag as Integer
    }
    null
  }

  static class DescriptorImpl extends FleetStepDescriptor {
    String getFunctionName() { 'milestone' }
  }
}

/** A build that may not pass gets no reply. The part `supersede` interrupts it. */
class MilestoneQuestion extends Question {
  private static final long serialVersionUID = 1

  MilestoneQuestion(StepContext context, int ordinal) {
    super(context, 'milestone', [ordinal: ordinal])
    // The reply comes at once, so the build keeps its slot.
    waiting = false
  }

  void onReply(String state, Object value) {
    if (state == 'passed') context.onSuccess(null)
  }
}
