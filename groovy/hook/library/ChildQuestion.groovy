package jsched

import hudson.AbortException
import hudson.model.Result
import hudson.model.Run
import jenkins.model.CauseOfInterruption
import jenkins.model.Jenkins
import org.jenkinsci.plugins.workflow.actions.WarningAction
import org.jenkinsci.plugins.workflow.graph.FlowNode
import org.jenkinsci.plugins.workflow.steps.FlowInterruptedException
import org.jenkinsci.plugins.workflow.steps.StepContext
import org.jenkinsci.plugins.workflow.support.steps.build.RunWrapper

/** Waits for another build of the fleet to be `queued`, `started` or `ended`. */
class ChildQuestion extends Question {
  private static final long serialVersionUID = 1

  String until
  boolean propagate
  boolean stopsChild
  Throwable interruption

  ChildQuestion(StepContext context, String step, Map args) { super(context, step, args) }

  /** As the plugin's step, it ends only when the child has. A second stop ends it at once. */
  synchronized void stop(Throwable cause) {
    if (interruption || !stopsChild) {
      super.stop(cause)
      return
    }
    interruption = cause
    stopped = true
  }

  void onReply(String state, Object child) {
    // The child has them now, and they may be large.
    args.remove('parameters')
    if (state == 'abandoned') throw interruption
    if (until == 'queued') context.onSuccess(null)
    else if (until == 'started' && state != 'queued' && !interruption) context.onSuccess(new RunWrapper(runOf(child), false))
    else if (state == 'ended') end(runOf(child), Result.fromString(child.result))
  }

  /** The fleet's `aborted` is also Jenkins' NOT_BUILT, which the run tells apart. */
  private void end(Run run, Result known) {
    Result result = known == Result.ABORTED && run.result == Result.NOT_BUILT ? run.result : known
    if (propagate && until == 'ended' && result != Result.SUCCESS) {
      context.get(FlowNode).addOrReplaceAction(new WarningAction(result))
      context.onFailure(new FlowInterruptedException(result, false, causesOf(run)))
    } else if (interruption) context.onFailure(interruption)
    else context.onSuccess(new RunWrapper(run, false))
  }

  private static Run runOf(Map child) {
    def run = Run.fromExternalizableId("${child.job}#${child.number}")
    if (!run) throw new AbortException("Jenkins Scheduler: ${child.job} #${child.number} is not on this controller")
    run
  }

  /** Jenkins saves the causes with the run, so only a plugin's class will do. */
  private static CauseOfInterruption[] causesOf(Run run) {
    def plugin = Jenkins.get().pluginManager.getPlugin('pipeline-build-step')
    def type = plugin?.active ? plugin.classLoader.loadClass('org.jenkinsci.plugins.workflow.support.steps.build.DownstreamFailureCause') : null
    (type ? [type.newInstance(run)] : []) as CauseOfInterruption[]
  }
}
