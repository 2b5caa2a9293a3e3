package jsched

import hudson.AbortException
import hudson.EnvVars
import hudson.model.Result
import hudson.model.TaskListener
import org.jenkinsci.plugins.workflow.steps.BodyExecution
import org.jenkinsci.plugins.workflow.steps.BodyExecutionCallback
import org.jenkinsci.plugins.workflow.steps.EnvironmentExpander
import org.jenkinsci.plugins.workflow.steps.FlowInterruptedException
import org.jenkinsci.plugins.workflow.steps.StepContext

/** Waits for a lock, and runs the block under it. The lock is held for as long as this step has not ended. */
class LockQuestion extends Question {
  private static final long serialVersionUID = 1

  BodyExecution body
  boolean gaveUp
  /** Why the lock was taken away while the block ran. */
  volatile String loss

  LockQuestion(StepContext context, String step, Map args) { super(context, step, args) }

  /** Jenkins stops only the innermost steps, so this one is still waiting, or its block is just about to begin. */
  synchronized void stop(Throwable cause) {
    gaveUp = true
    if (body) body.cancel(cause)
    else super.stop(cause)
  }

  /** A failure must not end the step before its block has ended. */
  void fail(Throwable error) {
    if (!body) {
      super.fail(error)
      return
    }
    loss = error.message
    context.get(TaskListener).logger.println(loss)
    body.cancel(new FlowInterruptedException(Result.FAILURE, true))
  }

  void onReply(String state, Object value) {
    if (body || gaveUp) return
    if (state == 'skipped') context.onSuccess(null)
    if (!state.startsWith('granted')) return
    waiting = false
    def variables = EnvironmentExpander.merge(context.get(EnvironmentExpander), new Variables(values: new LinkedHashMap(value.env)))
    body = context.newBodyInvoker().withContext(variables).withCallback(new End(question: this, released: value.released)).start()
  }

  static class Variables extends EnvironmentExpander {
    private static final long serialVersionUID = 1

    Map<String, String> values

    void expand(EnvVars env) { env.overrideAll(values) }
  }

  static class End extends BodyExecutionCallback.TailCall {
    private static final long serialVersionUID = 1

    LockQuestion question
    String released

    /** The step fails even if its block has caught the interruption. */
    protected void finished(StepContext context) {
      if (question.loss) throw new AbortException(question.loss)
      context.get(TaskListener).logger.println(released)
    }
  }
}
