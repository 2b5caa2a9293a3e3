package jsched

import hudson.AbortException
import hudson.model.TaskListener
import java.util.concurrent.Future
import jenkins.model.Jenkins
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
  /** The saving of its Pipeline, which the hook awaits before it lists the question. */
  public transient volatile Future saving

  Question(StepContext context, String step, Map args) {
    super(context)
    this.step = step
    this.args = args
  }

  abstract void onReply(String state, Object value)

  boolean start() {
    if (!Jenkins.get().actions.any { it.urlName == 'jsched-questions' }) context.get(TaskListener).logger.println(
      "Jenkins Scheduler: ${step} waits until this controller has the hook again. See \"jsched controllers get NAME\".")
    false
  }

  void onResume() {}

  String getStatus() { "asks Jenkins Scheduler: ${step}" }

  Map describe() { [id: id, step: step, args: args, told: told, stopped: stopped] }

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
