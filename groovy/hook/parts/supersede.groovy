// Interrupts a run that a newer build has superseded, with the result and the cause that Jenkins itself would give.
import hudson.model.Item
import hudson.model.Result
import hudson.model.Run
import jenkins.model.CauseOfInterruption
import jenkins.model.Jenkins
import org.jenkinsci.plugins.workflow.job.WorkflowRun
import org.jenkinsci.plugins.workflow.job.properties.DisableConcurrentBuildsJobProperty.CancelledCause

// Jenkins saves the cause with the run, so its class must be a plugin's. This one wants the newer run, which is elsewhere.
def fields = ['newerBuild', 'displayName'].collectEntries { [it, CancelledCause.getDeclaredField(it)] }
fields.values().each { it.accessible = true }

def causeOf = { Run run, Map input ->
  String id = "${input.by.job}#${input.by.number}"
  def plugin = input.milestone ? Jenkins.get().pluginManager.getPlugin('pipeline-milestone-step') : null
  if (plugin?.active) return plugin.classLoader.loadClass('org.jenkinsci.plugins.pipeline.milestone.CancelledCause').newInstance(id)
  def cause = new CancelledCause(run)
  fields.newerBuild.set(cause, input.milestone ? null : id)
  fields.displayName.set(cause, input.milestone ? id : "#${input.by.number}".toString())
  cause
}

hook.shared.putIfAbsent('lastSupersession', Collections.synchronizedMap(new WeakHashMap()))

hook.route('supersede') { Map input ->
  Run run = hook.run(input)
  def executor = run?.executor
  // A Pipeline that is still being loaded would miss the interruption.
  if (!executor || (run instanceof WorkflowRun && !executor.asynchronousExecution)) return [taken: false]
  run.parent.checkPermission(Item.CANCEL)
  if (hook.shared.lastSupersession.put(run, input.id) != input.id)
    executor.interrupt(Result.NOT_BUILT, [causeOf(run, input)] as CauseOfInterruption[])
  [taken: true]
}

hook.route('script-begun') { Map input ->
  def run = hook.run(input)
  [begun: run instanceof WorkflowRun && run.execution?.currentHeads as boolean]
}
