import hudson.AbortException
import hudson.model.*
import hudson.tasks.LogRotator
import java.util.concurrent.TimeUnit
import jenkins.model.Jenkins

/** Has the scheduler show what a script is about to read, if this controller lacks it. The script's thread waits meanwhile. */
class JschedReads extends JschedInside {
  def hook

  /** Gives the run that `find` looks for before this one. */
  def earlier(Run run, Closure find) {
    def (found, job) = [find(), run.parent]
    int number = run.number - 1
    while (number > (found?.number ?: 0) && runsOf(job).runExists(number)) number--
    if (number == (found?.number ?: 0) || !hook.isCopy(job) || isLastKept(run)) return found
    ask(run, 'earlier')
    find()
  }

  /** On one Jenkins, the job's discarder would have deleted the builds before this one. */
  boolean isLastKept(Run run) {
    def rule = run.parent.buildDiscarder
    if (!(rule instanceof LogRotator)) return false
    if (rule.daysToKeep >= 0 && run.timeInMillis < System.currentTimeMillis() - TimeUnit.DAYS.toMillis(rule.daysToKeep)) return true
    rule.numToKeep >= 0 && JschedCopy.of(hook, run.parent).numbers().count { it >= run.number } > rule.numToKeep
  }

  void complete(Run run, String what) {
    if (run.queueId != Run.QUEUE_ID_UNKNOWN || !hook.isCopy(run.parent)) return
    def lacks = { lacksFileIn(run.rootDir).with { exists() && what in text.tokenize() } }
    if (!lacks() && !JschedCopy.of(hook, run.parent).memory.running[run.number]) return
    // The stub may be written anew right after the reply.
    if (!(1..3).any { ask(run, what); !lacks() }) throw new AbortException("Jenkins Scheduler can't show the ${what} of ${run} here")
  }

  void ask(Run run, String what) {
    def owner = typeOf('org.jenkinsci.plugins.workflow.cps.CpsThread')?.current()?.execution?.owner
    if (owner && hook.markerOf(owner.executable))
      hook.shared.ask.call(owner.executable, owner.listener, 'history', [job: run.parent.fullName, number: run.number, what: what]) { state, value -> true }
  }
}
