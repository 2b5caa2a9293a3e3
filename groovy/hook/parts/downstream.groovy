// Performs Parameterized Trigger's build step and post-build trigger. The plugin computes the parameters, and the
// scheduler makes the builds. No class of the plugin is imported, so the part starts where no job needs it.
import com.thoughtworks.xstream.mapper.CannotResolveClassException
import hudson.AbortException
import hudson.EnvVars
import hudson.Functions
import hudson.model.*
import hudson.model.listeners.RunListener
import hudson.util.Secret
import hudson.util.XStream2
import jenkins.model.Jenkins

/** The triggers of one build. */
class JschedTriggers {
  static final String PLUGIN = 'hudson.plugins.parameterizedtrigger'
  static final String AS_ARTIFACT = 'Archive the file, and have the other job copy the artifact.'
  static final Map CURES = [
    NodeAction: 'Take "Build on the same node" out, and pass files as artifacts, or give both jobs a label that one controller has.',
    RevisionParameterAction: 'Pass the revision as a predefined parameter, such as COMMIT=$GIT_COMMIT, and have the other job check that out.',
    MatrixSubsetAction: "Pass a predefined parameter, and use it in the other job's combination filter.",
    FileParameterValue: AS_ARTIFACT,
    StashedFileParameterValue: AS_ARTIFACT,
  ]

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
    new AbortException("Jenkins Scheduler: a ${kind} can't reach a build on another controller. ${CURES[kind] ?: 'Pass a predefined parameter instead.'}")
  }

  static List<String> namesIn(String projects) { projects.tokenize(',')*.trim().findAll() }

  EnvVars environment() { build.getEnvironment(listener).overrideAll(build.buildVariables) }

  /** For each name, `job` is the full name, and is null if the tenant has no such job. */
  List<Map> find(List<String> names) {
    List<Map> jobs = []
    if (names) hook.shared.ask(build, listener, 'jobs', [names: names]) { state, value -> jobs = value; true }
    jobs
  }

  /** The parameters of each build to make of a job. A set is null if no source gave anything. */
  List<List<Map>> parameterSets(config) {
    try {
      def sources = (config.configFactories ?: []).inject([config.configs ?: []]) { lists, factory ->
        factory.getParameters(build, listener).collectMany { source -> lists.collect { it + [source] } } ?: lists
      }
      return sources.collect { parametersFrom(it) }
    } catch (Exception error) {
      if (error.getClass().simpleName == 'DontTriggerException') return []
      throw error
    }
  }

  List<Map> parametersFrom(List sources) {
    def given = sources.findResults { source ->
      def action = source.getAction(build, listener)
      if (action == null) return null
      if (!(action instanceof ParametersAction)) throw cantTravel(action)
      if (source.getClass().simpleName != 'CurrentBuildParameters') return action.parameters.collect { describe(it) }
      // The scheduler has escaped each `$` in the build's own values, and does so again for the next build.
      EnvVars variables = build.getEnvironment(listener)
      def own = action.parameters.findAll { it.description != 'Set by Jenkins Scheduler.' }.collect { describe(it) }
      own.collect { it.value instanceof String ? it + [value: variables.expand(it.value)] : it } ?: null
    }
    given ? given.flatten().collectEntries { [it.name, it] }.values().toList() : null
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
      children.each { open << hook.shared.open(build, listener, 'build', it + [parameters: it.parameters ?: []]) }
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
      def children = jobs.findAll { !it.disabled }.collectMany { job -> sets.collect { [job: '/' + job.job, parameters: it] } }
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
      if (sets == [null] && !publishes && !config.triggerWithNoParameters) {
        listener.logger.println('[parameterized-trigger] Downstream builds will not be triggered as no parameter is set.')
        return []
      }
      due.collectMany { job -> sets.collect { [job: '/' + job.job, parameters: it, wait: false, parentResult: build.result.toString()] } }
    }
  }

  void performAfterBuild(List<String> xmls) {
    try {
      def children = xmls.collectMany { dueAfterBuild(read(it)) }
      children.each { listener.logger.println("Triggering a new build of ${it.job.substring(1)}") }
      start(children)
    } catch (Throwable error) {
      if (error instanceof AbortException) listener.error(error.message)
      else Functions.printStackTrace(error, listener.error('Jenkins Scheduler: the downstream builds were not triggered'))
      // `setResult` refuses by now, and the scheduler has yet to read the result.
      build.@result = build.result.combine(error instanceof InterruptedException ? Result.ABORTED : Result.FAILURE)
    }
  }
}

class JschedAfterBuild extends RunListener<Run> {
  def hook

  JschedAfterBuild() { super(Run) }

  /** The result is final by now, and the build still has its log, its workspace and its variables. */
  void onCompleted(Run build, TaskListener listener) {
    if (!(build instanceof AbstractBuild) || !hook.isCopy(build.project.rootProject)) return
    // The scheduler counts a build that a shutdown aborts as lost, and may run it again.
    if (build.result == Result.ABORTED && Jenkins.get().terminating) return
    def xmls = hook.shared.standIns?.call(build.project, "${JschedTriggers.PLUGIN}.BuildTrigger".toString())
    if (xmls) new JschedTriggers(hook: hook, build: build, listener: listener).performAfterBuild(xmls)
  }
}

def builders = [
  TriggerBuilder: { build, listener, xml -> new JschedTriggers(hook: hook, build: build, listener: listener).performStep(xml) },
  // Its stand-in is the first builder, and only shows early that it can be read.
  BuildTrigger: { build, listener, xml -> JschedTriggers.read(xml) != null },
]
builders.each { name, builder ->
  String key = "builder ${JschedTriggers.PLUGIN}.${name}"
  hook.shared[key] = builder
  hook.onStop { hook.shared.remove(key) }
}
hook.add(RunListener.all(), new JschedAfterBuild(hook: hook))
