import hudson.model.*
import hudson.model.Queue
import hudson.model.listeners.RunListener
import hudson.model.queue.QueueListener
import hudson.tasks.LogRotator
import java.util.concurrent.TimeUnit
import jenkins.model.Jenkins

/** Chooses the number of a run as its item leaves the queue. */
class JschedNumbers extends QueueListener {
  def hook

  void onLeft(Queue.LeftItem item) {
    hook.guarded('numbering a run') {
      if (!(item.task instanceof Job) || !hook.isCopy(item.task)) return
      def (copy, marker) = [JschedCopy.of(hook, item.task), hook.markerOf(item)]
      if (marker) copy.ticketOf(marker).delete()
      if (!item.cancelled) hook.shared.births[item.id] = copy.expect(marker)
    }
  }
}

/** Gives a new run its number, causes and links. */
class JschedBirths extends RunListener<Run> {
  def hook

  JschedBirths() { super(Run) }

  /** A run that can't have its history must not go on without it. */
  void onInitialize(Run run) {
    Map start = hook.shared.births.remove(run.queueId)
    def job = JschedInside.rootJobOf(run)
    def work = start ? { begin(run, start) } : !job.is(run.parent) && hook.isCopy(job) ? { beginPart(run) } : null
    if (work && !hook.guarded('giving a run its history', work)) Executor.currentExecutor().interrupt(Result.FAILURE)
  }

  boolean begin(Run run, Map start) {
    JschedInside.locked { JschedCopy.of(hook, run.parent).begin(run, start) }
    if (!start.marker) return true
    def given = run.getAction(ParametersAction)
    withholdCredentials(run)
    // Scripts see the first such action, and the scheduler finds its marker in the second.
    def causes = new CauseAction(start.causes.collect { JschedMaker.causeOf(it) })
    run.getActions().add(0, causes)
    causes.onAttached(run)
    run.addAction(JschedMaker.parametersOf(start.links.findAll { !given?.getParameter(it.key) }, JschedMaker.ADDED))
    true
  }

  /** The run of a matrix's configuration or of a Maven module has its build's parameters, and counts as caused by the same user. */
  boolean beginPart(AbstractBuild run) {
    if (!run.rootBuild || hook.markerOf(run.rootBuild)) withholdCredentials(run)
    true
  }

  /** Jenkins looks a chosen credential up as the user of the cause, whose rights here are not those of our caller of that name. */
  static void withholdCredentials(Run run) {
    for (value in run.getAction(ParametersAction)?.parameters?.findAll { it.getClass().simpleName == 'CredentialsParameterValue' }) {
      def binder = JschedInside.typeOf('com.cloudbees.plugins.credentials.builds.CredentialsParameterBinder').getOrCreate(run)
      if (binder.forParameterName(value.name).defaultValue) continue
      binder.bindCredentialsParameter(null, value.getClass().newInstance(value.name, '', ''))
      run.addOrReplaceAction(binder)
    }
  }

  /** Later runs and stubs may fill the job's discarder, which would delete this run before the scheduler has read its result. */
  void onCompleted(Run run, TaskListener listener) {
    hook.guarded('keeping a run') {
      def rule = run.parent.buildDiscarder
      if (!hook.markerOf(run)) return
      // A script's own discarder is taken out of the copy before the next build.
      JschedCopy.of(hook, run.parent).memory.keeps = rule instanceof LogRotator ? rule.numToKeep : -1
      if (!rule || !run.nextBuild) return
      JschedInside.change(run, [isPendingDelete: true])
      jenkins.util.Timer.get().schedule({ JschedInside.change(run, [isPendingDelete: false]) } as Runnable, 10, TimeUnit.MINUTES)
    }
  }
}
