package jsched

import hudson.AbortException
import hudson.model.TaskListener
import java.util.concurrent.TimeUnit
import org.jenkinsci.plugins.workflow.steps.StepContext
import org.jenkinsci.plugins.workflow.steps.StepExecution

/** A step that the scheduler answers. It holds no thread, and is saved with its Pipeline. The hook lists it until it ends. */
abstract class Question extends StepExecution {
  private static final long serialVersionUID = 1

  final String id = UUID.randomUUID()
  final long askedAt = System.currentTimeMillis()
  final String step
  /** Only what JSON can hold, and `Secret`s. */
  final Map args
  /** The state of the last reply. */
  volatile String told
  /** False while the step works, as when its body runs. */
  volatile boolean waiting = true
  /** The step has been told to stop, and waits for the scheduler to end what it began. */
  volatile boolean stopped
  private transient volatile boolean saved

  Question(StepContext context, String step, Map args) {
    super(context)
    this.step = step
    this.args = args
  }

  abstract void onReply(String state, Object value)

  boolean start() { false }

  void onResume() {}

  String getStatus() { "asks Jenkins Scheduler: ${step}" }

  /** The Pipeline is saved first. Otherwise a crash could make it ask again, under another id, what has been done already. */
  Map describe() {
    if (!saved && told == null) context.saveState().get(10, TimeUnit.SECONDS)
    saved = true
    [id: id, step: step, args: args, told: told, stopped: stopped]
  }

  synchronized void take(Map reply) {
    if (reply.state == told) return
    told = reply.state
    try {
      if (reply.log) context.get(TaskListener).logger.println(reply.log)
      if (reply.fail) throw new AbortException(reply.fail)
      onReply(reply.state, reply.value)
      context.saveState()
    } catch (Exception error) {
      fail(error)
    }
  }

  void fail(Throwable error) { context.onFailure(error) }
}
