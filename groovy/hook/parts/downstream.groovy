// Performs Parameterized Trigger's build step and post-build trigger. The plugin computes the parameters, and the
// scheduler makes the builds. No class of the plugin is imported, so the part starts where no job needs it.
import com.thoughtworks.xstream.mapper.CannotResolveClassException
import hudson.AbortException
import hudson.EnvVars
import hudson.model.*
import hudson.util.Secret
import hudson.util.XStream2

/** The triggers of one build. */
class JschedTriggers {
  static final String PLUGIN = 'hudson.plugins.parameterizedtrigger'
  static final String AS_ARTIFACT = 'Archive the file, and have the other job copy the artifact.'

  def hook
  AbstractBuild build
  TaskListener listener

  /** Jenkins leaves out what it can't read, and the builds would then lack parameters. */
  static read(String xml) {
    def notes = Items.XSTREAM2.newDataHolder()
    def step = Items.XSTREAM2.unmarshal(XStream2.defaultDriver.createReader(new StringReader(xml)), null, notes)
    def lost = notes.get('ReadError')?.find { it instanceof CannotResolveClassException && it.message.contains('.') }
    if (lost) throw new AbortException("Jenkins Scheduler: this controller lacks the plugin for ${lost.message}. Install it.")
    step
  }

  static AbortException cantTravel(thing) {
    String kind = thing.getClass().simpleName
    String cure = kind.endsWith('FileParameterValue') ? AS_ARTIFACT : 'Pass a predefined parameter instead.'
    new AbortException("Jenkins Scheduler: a ${kind} can't reach a build on another controller. ${cure}")
  }

  static List<String> namesIn(String projects) { projects.tokenize(',')*.trim().findAll() }

  EnvVars environment() { build.getEnvironment(listener).overrideAll(build.buildVariables) }

  /** For each name, `job` is the full name, and is null if the tenant has no such job. */
  List<Map> find(List<String> names) {
    List<Map> jobs = []
    if (names) hook.shared.ask(build, listener, 'jobs', [names: names]) { state, value -> jobs = value; true }
    jobs
  }

  /** What each build to make of a job gets: `parameters`, a git `revision`, both or neither. */
  List<Map> parameterSets(config) {
    try {
      def sources = (config.configFactories ?: []).inject([config.configs ?: []]) { lists, factory ->
        factory.getParameters(build, listener).collectMany { source -> lists.collect { it + [source] } } ?: lists
      }
      return sources.collect { givenBy(it) }
    } catch (Exception error) {
      if (error.getClass().simpleName == 'DontTriggerException') return []
      throw error
    }
  }

  Map givenBy(List sources) {
    Map revision
    def given = sources.findResults { source ->
      def action = source.getAction(build, listener)
      if (action == null) return null
      if (action.getClass().name == 'hudson.plugins.git.RevisionParameterAction') {
        revision = [commit: action.commit, branches: action.revision.branches*.name]
        return null
      }
      if (!(action instanceof ParametersAction)) throw cantTravel(action)
      if (source.getClass().simpleName != 'CurrentBuildParameters') return action.parameters.collect { describe(it) }
      // The scheduler has escaped each `$` in the build's own values, and does so again for the next build.
      EnvVars variables = build.getEnvironment(listener)
      def own = action.parameters.findAll { it.description != 'Set by Jenkins Scheduler.' }.collect { describe(it) }
      own.collect { it.value instanceof String ? it + [value: variables.expand(it.value)] : it } ?: null
    }
    (given ? [parameters: given.flatten().collectEntries { [it.name, it] }.values().toList()] : [:]) + (revision ? [revision: revision] : [:])
  }

  Map describe(ParameterValue parameter) {
    def value = parameter.hasProperty('runId') ? parameter.runId : parameter.hasProperty('label') ? parameter.label : parameter.value
    if (value instanceof Secret) return [name: parameter.name, type: 'password', value: value.plainText]
    if (value instanceof Boolean) return [name: parameter.name, type: 'boolean', value: value]
    // A kind that doesn't tell its value, such as a stashed file, gives null too.
    boolean isEmpty = value == null && parameter.getClass().getMethod('getValue').declaringClass != ParameterValue
    if (!isEmpty && !(value instanceof String)) throw cantTravel(parameter)
    // It travels with all of the controller's questions.
    if (value?.length() > 1400000) throw new AbortException("Jenkins Scheduler: the parameter ${parameter.name} is over the limit of 1 MB. ${AS_ARTIFACT}")
    [name: parameter.name, type: 'string', value: value ?: '']
  }

  /** Asks for the builds all at once, and gives them to `work`. A child that is still awaited after that is aborted. */
  def withChildren(List<Map> children, Closure work) {
    def open = []
    try {
      children.each { open << hook.shared.open(build, listener, 'build', it) }
      return work(open)
    } finally {
      open*.close()
    }
  }

  void start(List<Map> children) { withChildren(children) { open -> open.each { it.await { state, value -> true } } } }

  boolean performStep(String xml) {
    def step = read(xml)
    def exporter = step.getClass().classLoader.loadClass("${PLUGIN}.BuildInfoExporterAction")
    EnvVars variables = environment()
    boolean passed = true
    for (config in step.configs) {
      def jobs = find(namesIn(config.getProjects(variables)))
      if (!jobs) throw new AbortException('Build aborted. No projects to trigger. Check your configuration!')
      def missing = jobs.findAll { !it.job }
      if (missing) {
        throw new AbortException("Build aborted. Can't trigger undefined projects. ${missing.size()} of the below project(s) can't be resolved:\n" +
          "${missing.collect { " > ${it.name}\n" }.join()}Check your configuration!")
      }
      jobs.findAll { it.disabled }.each { listener.error("Skipping ${it.job}. The project is disabled.") }
      def sets = parameterSets(config), block = config.block
      def children = jobs.findAll { !it.disabled }.collectMany { job -> sets.collect { it + [job: '/' + job.job] } }
      if (!block || !children) {
        listener.logger.println("Triggering projects: ${jobs*.job.join(', ')}")
        start(children.collect { it + [wait: false] })
        jobs.each { exporter.addBuildInfoExporterAction(build, it.job) }
        continue
      }
      withChildren(children.collect { it + [wait: true, quietPeriod: 0] }) { open ->
        open.each { question ->
          Map child = awaitEnd(question)
          Result result = Result.fromString(child.result)
          exporter.addBuildInfoExporterAction(build, child.job, child.number as int, result)
          passed = passed && block.mapBuildStepResult(result)
          if (passed && block.mapBuildResult(result)) build.setResult(block.mapBuildResult(result))
        }
      }
    }
    passed
  }

  Map awaitEnd(question) {
    listener.logger.println("Waiting for the completion of ${question.args.job.substring(1)}")
    Map child
    question.await { state, value -> child = value; state == 'ended' }
    listener.logger.println("${child.job} #${child.number} completed. Result was ${child.result}")
    child
  }

  /**
   * The plugin has two ways. If a name has a variable or is a Pipeline's, the publisher starts the jobs, which for a
   * matrix is in each configuration. Otherwise Jenkins' dependency graph does, and only with parameters unless told so.
   */
  List<Map> dueAfterBuild(trigger) {
    EnvVars variables = environment()
    boolean isMatrix = build.rootBuild.getClass().name == 'hudson.matrix.MatrixBuild', isRoot = build.is(build.rootBuild)
    boolean hasVariables = trigger.configs.any { it.projects != it.getProjects(variables) }
    trigger.configs.findAll { it.condition.isMet(build.result) }.collectMany { config ->
      def jobs = find(namesIn(config.getProjects(variables)))
      boolean publishes = (hasVariables || jobs.any { it.pipeline }) && !(isMatrix && isRoot)
      boolean hasEdges = isMatrix && config.triggerFromChildProjects ? !isRoot : isRoot
      def due = jobs.findAll { publishes || (hasEdges && !it.pipeline && it.name in namesIn(config.projects)) }
      due.findAll { !it.job }.each { listener.error("Skipping ${it.name}. There is no such project.") }
      due.findAll { it.disabled }.each { listener.logger.println("${it.job} is disabled. Triggering skipped") }
      due = due.findAll { it.job && !it.disabled }
      def sets = due ? parameterSets(config) : []
      if (sets == [[:]] && !publishes && !config.triggerWithNoParameters) {
        listener.logger.println('[parameterized-trigger] Downstream builds will not be triggered as no parameter is set.')
        return []
      }
      // A configuration's result says nothing of its matrix's.
      def results = ['SUCCESS', 'UNSTABLE', 'FAILURE', 'ABORTED'].findAll { !isRoot || config.condition.isMet(Result.fromString(it)) }
      due.collectMany { job -> sets.collect { it + [job: '/' + job.job, wait: false, afterResults: results] } }
    }
  }

  void performAfterBuild(String xml) {
    def children = dueAfterBuild(read(xml))
    children.each { listener.logger.println("Triggering a new build of ${it.job.substring(1)}") }
    start(children)
  }
}

def triggersOf = { build, listener -> new JschedTriggers(hook: hook, build: build, listener: listener) }
def offers = [
  ("builder ${JschedTriggers.PLUGIN}.TriggerBuilder"): { build, listener, xml -> triggersOf(build, listener).performStep(xml) },
  // Its stand-in is the first builder, and only shows early that it can be read.
  ("builder ${JschedTriggers.PLUGIN}.BuildTrigger"): { build, listener, xml -> JschedTriggers.read(xml) != null },
  ("publisher ${JschedTriggers.PLUGIN}.BuildTrigger"): { build, listener, xml -> triggersOf(build, listener).performAfterBuild(xml) },
]
offers.each { key, work ->
  hook.shared[key.toString()] = work
  hook.onStop { hook.shared.remove(key.toString()) }
}
