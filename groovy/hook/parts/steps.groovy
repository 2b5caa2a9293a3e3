// Gives each of our Pipelines an implicit library, whose variables take the place of steps that would see one controller only.
// The library is written into the run's folder, so the run resumes after a restart before any hook is loaded.
import hudson.ExtensionList
import hudson.FilePath
import hudson.model.Job
import hudson.model.Run
import hudson.model.TaskListener
import java.lang.reflect.Modifier
import jenkins.model.Jenkins
import org.codehaus.groovy.control.CompilationUnit
import org.codehaus.groovy.control.Phases
import org.jenkinsci.plugins.workflow.flow.FlowExecutionList
import org.jenkinsci.plugins.workflow.flow.GraphListener
import org.jenkinsci.plugins.workflow.graph.FlowNode
import org.jenkinsci.plugins.workflow.libs.LibraryConfiguration
import org.jenkinsci.plugins.workflow.libs.LibraryResolver
import org.jenkinsci.plugins.workflow.libs.LibraryRetriever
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
  def hook
  String name
  JschedRetriever retriever

  boolean isTrusted() { true }

  Collection<LibraryConfiguration> forJob(Job job, Map<String, String> versions) {
    if (!hook.isCopy(job)) return []
    def library = new LibraryConfiguration(name, retriever)
    library.defaultVersion = 'jsched-hook'
    library.implicit = true
    library.includeInChangesets = false
    [library]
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
def classes = new JschedClasses(library)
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

def interceptor = classes.loadClass('jsched.Interceptor').newInstance(descriptors: descriptors.values() as List, isCopy: hook.&isCopy)
def earlier = interceptor.registered()
interceptor.register()
earlier*.unregister()
// The runs that have begun with it keep it, until the next hook replaces it.
hook.onStop { if (!FlowExecutionList.get().any { interceptor.libraryOf(it.owner.executable) }) interceptor.unregister() }

hook.add(ExtensionList.lookup(LibraryResolver), new JschedLibrary(hook: hook, name: interceptor.LIBRARY, retriever: new JschedRetriever(files: files)))
hook.add(ExtensionList.lookup(GraphListener), new JschedStepChanges(hook: hook, names: descriptors.keySet() + 'input'))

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
