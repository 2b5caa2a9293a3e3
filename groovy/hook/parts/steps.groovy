// Gives each of our Pipelines an implicit library, whose variables take the place of steps that would see one controller only.
// The library is written into the run's folder, so the run resumes after a restart before any hook is loaded.
import hudson.AbortException
import hudson.ExtensionComponent
import hudson.ExtensionList
import hudson.FilePath
import hudson.model.Job
import hudson.model.Run
import hudson.model.TaskListener
import java.lang.reflect.Modifier
import jenkins.model.Jenkins
import org.codehaus.groovy.control.CompilationUnit
import org.codehaus.groovy.control.Phases
import org.jenkinsci.plugins.workflow.cps.GlobalVariable
import org.jenkinsci.plugins.workflow.cps.GlobalVariableSet
import org.jenkinsci.plugins.workflow.flow.GraphListener
import org.jenkinsci.plugins.workflow.flow.StepListener
import org.jenkinsci.plugins.workflow.graph.FlowNode
import org.jenkinsci.plugins.workflow.libs.LibrariesAction
import org.jenkinsci.plugins.workflow.libs.LibraryConfiguration
import org.jenkinsci.plugins.workflow.libs.LibraryResolver
import org.jenkinsci.plugins.workflow.libs.LibraryRetriever
import org.jenkinsci.plugins.workflow.steps.Step
import org.jenkinsci.plugins.workflow.steps.StepContext
import org.jenkinsci.plugins.workflow.steps.StepDescriptor

// The files of groovy/hook/library are filled in here.
def library = [:]

/** The library's classes, compiled once. A Pipeline would compile their sources in each run, and as steps of its own. */
class JschedClasses extends ClassLoader {
  final Map<String, byte[]> bytes

  JschedClasses(Map sources) {
    super(Jenkins.get().pluginManager.uberClassLoader)
    def unit = new CompilationUnit(new GroovyClassLoader(parent))
    sources.each { name, text -> unit.addSource("${name}.groovy".toString(), text) }
    unit.compile(Phases.CLASS_GENERATION)
    bytes = unit.classes.collectEntries { [it.name, it.bytes] }
  }

  protected Class findClass(String name) {
    byte[] code = bytes.get(name)
    if (code == null) throw new ClassNotFoundException(name)
    defineClass(name, code, 0, code.length)
  }
}

class JschedRetriever extends LibraryRetriever {
  Map<String, byte[]> files

  void retrieve(String name, String version, boolean changelog, FilePath target, Run run, TaskListener listener) {
    files.each { path, content -> target.child(path).write().withCloseable { it.write(content) } }
  }

  void retrieve(String name, String version, FilePath target, Run run, TaskListener listener) {
    retrieve(name, version, false, target, run, listener)
  }
}

class JschedLibrary extends LibraryResolver {
  static final String NAME = 'jenkins-scheduler'

  def hook
  JschedRetriever retriever

  boolean isTrusted() { true }

  Collection<LibraryConfiguration> forJob(Job job, Map<String, String> versions) {
    if (!hook.isCopy(job)) return []
    def library = new LibraryConfiguration(NAME, retriever)
    library.defaultVersion = 'hook'
    library.implicit = true
    library.includeInChangesets = false
    [library]
  }
}

/**
 * Has no variables. Jenkins asks it first whenever a script calls a name, and it then deletes each variable of ours that
 * another library has too. Ours is trusted, and so would be found first.
 */
class JschedOwnVariables extends GlobalVariableSet {
  def hook

  Collection<GlobalVariable> forRun(Run run) {
    hook.guarded("giving way to a library's variable") {
      def libraries = run?.getAction(LibrariesAction)?.libraries ?: []
      def ours = libraries.find { it.name == JschedLibrary.NAME }
      for (name in ours?.variables)
        if (libraries.any { !it.is(ours) && name in it.variables }) new File(run.rootDir, "libs/${ours.directoryName}/vars/${name}.groovy").delete()
    }
    []
  }
}

/** Fails a plugin's own step, which a script can reach past the library. */
class JschedStepGuard implements StepListener {
  def hook
  Map<String, StepDescriptor> ours
  /** A step of this loader is one that only stands in for a missing plugin. A run loads the library's classes itself. */
  ClassLoader classes

  void notifyOfNewStep(Step step, StepContext context) {
    boolean isStandIn = step.getClass().classLoader.is(classes)
    if (!isStandIn && step.getClass().name.startsWith('jsched.')) return
    if (!hook.isCopy(context.get(Run).parent)) {
      if (isStandIn) context.onFailure(new AbortException("The step ${step.descriptor.functionName} needs its plugin."))
      return
    }
    String name = ours.find { it.value.replaces(step) }?.key
    if (name) context.onFailure(new AbortException(
      "Jenkins Scheduler: this call reaches the plugin's own ${name} step, which sees one controller only. " +
      "Call ${name} on the script itself, not on steps: give a class \"this\". In your own vars/${name}.groovy, call fleet.${name}."))
  }
}

class JschedStepChanges implements GraphListener {
  def hook
  Set<String> names

  void onNewHead(FlowNode node) {
    if (node.displayFunctionName?.replace('// ', '') in names) hook.shared.changes?.arrive()
  }
}

if (!hook.shared.ask) throw new IllegalStateException('the part "questions" does not run')
def classes = hook.shared.library = new JschedClasses(library)
Map<String, StepDescriptor> descriptors = classes.bytes.keySet().findAll { it.endsWith('$DescriptorImpl') }
  .collect { classes.loadClass(it) }.findAll { StepDescriptor.isAssignableFrom(it) && !Modifier.isAbstract(it.modifiers) }
  .collectEntries { def descriptor = it.newInstance(); [descriptor.functionName, descriptor] }

// Each step is a variable of its name, and a method of the variable `fleet`, for a library that has a variable of that name itself.
def method = { String name, StepDescriptor descriptor ->
  "def ${name}(Object... args) { new jsched.Caller(steps, '${descriptor.getClass().name}').${descriptor.functionName}(args as List) }\n"
}
def variables = descriptors.collectEntries { name, descriptor -> [name, method('call', descriptor)] }
variables.fleet = descriptors.collect(method).join('')
descriptors.values().each { variables.putAll(it.moreVariables()) }
def files = classes.bytes.collectEntries { name, code -> ["src/${name.replace('.', '/')}.class".toString(), code] } +
  variables.collectEntries { name, text -> ["vars/${name}.groovy".toString(), text.toString().getBytes('UTF-8')] }

hook.add(ExtensionList.lookup(LibraryResolver), new JschedLibrary(hook: hook, retriever: new JschedRetriever(files: files)))
hook.add(ExtensionList.lookup(StepListener), new JschedStepGuard(hook: hook, ours: descriptors, classes: classes))
hook.add(ExtensionList.lookup(GraphListener), new JschedStepChanges(hook: hook, names: descriptors.keySet() + 'input'))

def sets = ExtensionList.lookup(GlobalVariableSet), first = new JschedOwnVariables(hook: hook)
hook.add(sets, first)
synchronized (sets) {
  sets.@extensions = [new ExtensionComponent(first, Double.MAX_VALUE)] + sets.components.findAll { !it.instance.is(first) }
}

// Declarative takes a block in `options` only if a step of that name exists. Outside our runs, ours fails for lack of its plugin.
def forgetSteps = {
  def loader = Jenkins.get().pluginManager.uberClassLoader
  if (!Jenkins.get().getPlugin('pipeline-model-definition')) return
  loader.loadClass('org.jenkinsci.plugins.pipeline.modeldefinition.DescriptorLookupCache').invalidateGlobalCache()
  loader.loadClass('org.jenkinsci.plugins.pipeline.modeldefinition.model.Options').invalidateCaches()
}
hook.onStop(forgetSteps)
descriptors.findAll { name, descriptor -> descriptor.takesImplicitBlockArgument() && !StepDescriptor.byFunctionName(name) }
  .each { hook.add(StepDescriptor.all(), it.value) }
forgetSteps()
