package jsched

import hudson.AbortException
import hudson.ExtensionComponent
import hudson.ExtensionList
import hudson.model.Run
import org.jenkinsci.plugins.workflow.cps.CpsThread
import org.jenkinsci.plugins.workflow.cps.GlobalVariable
import org.jenkinsci.plugins.workflow.cps.GlobalVariableSet
import org.jenkinsci.plugins.workflow.flow.StepListener
import org.jenkinsci.plugins.workflow.libs.LibrariesAction
import org.jenkinsci.plugins.workflow.libs.LibraryRecord
import org.jenkinsci.plugins.workflow.steps.Step
import org.jenkinsci.plugins.workflow.steps.StepContext

/**
 * Leads a script's calls to our steps, and fails a plugin's own step, which a script can reach past them. The hook registers
 * one for all runs. A run that resumes before there is a hook registers its own; see `Resumption`.
 */
class Interceptor extends GlobalVariableSet implements StepListener {
  static final String LIBRARY = 'jenkins-scheduler'

  /** The only run that it serves, or null. */
  String runId
  List<FleetStepDescriptor> descriptors
  /** Tells a copy whose run began before the hook was loaded, and so lacks the library. */
  Closure isCopy

  static LibraryRecord libraryOf(Run run) { run?.getAction(LibrariesAction)?.libraries?.find { it.name == LIBRARY } }

  /** Whichever class loader they are from. */
  static List registered() { ExtensionList.lookup(StepListener).findAll { it.getClass().name == Interceptor.name } }

  /** It goes first among the sets of variables, as Jenkins takes the first variable of a name. */
  void register() {
    ExtensionList.lookup(StepListener).add(this)
    def sets = ExtensionList.lookup(GlobalVariableSet), self = this
    sets.add(this)
    synchronized (sets) {
      sets.@extensions = [new ExtensionComponent(this, Double.MAX_VALUE)] + sets.components.findAll { !it.instance.is(self) }
    }
  }

  void unregister() {
    ExtensionList.lookup(StepListener).remove(this)
    ExtensionList.lookup(GlobalVariableSet).remove(this)
  }

  /** A variable that another library has too is left to that one. Its file must go, as Jenkins looks in trusted libraries first. */
  Collection<GlobalVariable> forRun(Run run) {
    def ours = runId && runId != run?.externalizableId ? null : libraryOf(run)
    if (!ours) return []
    def taken = run.getAction(LibrariesAction).libraries.findAll { !it.is(ours) }.collectMany { it.variables }
    def variables = []
    for (String name : ours.variables)
      if (taken.contains(name)) new File(run.rootDir, "libs/${ours.directoryName}/vars/${name}.groovy").delete()
      else variables << new Variable(name)
    variables
  }

  void notifyOfNewStep(Step step, StepContext context) {
    Run run = context.get(Run)
    if (runId && runId != run.externalizableId) return
    boolean hasLibrary = libraryOf(run) != null
    // A run loads the library's classes itself. A step from the hook's class loader only stands in for a missing plugin.
    boolean isStandIn = step.getClass().classLoader.getClass().simpleName == 'JschedClasses'
    if (!hasLibrary && !isCopy?.call(run.parent)) {
      if (isStandIn) context.onFailure(new AbortException("The step ${step.descriptor.functionName} needs its plugin."))
      return
    }
    String name = isStandIn || !step.getClass().name.startsWith('jsched.') ? descriptors.find { it.replaces(step) }?.functionName : null
    if (name) context.onFailure(new AbortException(
      "Jenkins Scheduler: this call reaches the plugin's own ${name} step, which sees one controller only. " +
      "Call ${name} on the script itself, not on steps: give a class \"this\". In your own vars/${name}.groovy, call fleet.${name}."))
    def program = CpsThread.current().group
    if (hasLibrary && !program.@scripts.any { it.getClass().name == Resumption.name })
      program.register(new Resumption(run.externalizableId, descriptors.collect { it.getClass().name }))
  }
}
