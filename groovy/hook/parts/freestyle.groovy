// Performs the builders that a copy holds as stand-ins, which are shell steps with the builder's XML in their script.
// Another part offers a builder as `hook.shared['builder CLASS'] = { build, listener, xml -> whether the build goes on }`,
// and a post-build action likewise as 'publisher CLASS'.
import hudson.AbortException
import hudson.FilePath
import hudson.Functions
import hudson.Launcher
import hudson.LauncherDecorator
import hudson.Proc
import hudson.model.AbstractBuild
import hudson.model.Executor
import hudson.model.Node
import hudson.model.Result
import hudson.model.Run
import hudson.model.TaskListener
import hudson.model.listeners.RunListener
import hudson.remoting.Channel
import hudson.tasks.Shell
import jenkins.model.Jenkins
import jenkins.tasks.filters.EnvVarsFilterableBuilder

class JschedStandIns extends LauncherDecorator {
  static final String MARK = 'JSCHED_STAND_IN=1'

  def hook

  static String xmlIn(String script) { script.substring(script.indexOf('<?xml')) }

  static String classIn(String xml) { (xml =~ /<([\w.]+)/)[0][1] }

  /** The lock waits for a hook that is being replaced. */
  static Closure offered(hook, String kind, String type) {
    synchronized (hook.loader.running) {
      def work = hook.shared["${kind} ${type}".toString()]
      if (work) return work
      throw new AbortException("Jenkins Scheduler: the hook here has lost its part for ${type}. " +
        'Once "jsched controllers get NAME" shows all features, run this build again.')
    }
  }

  /** No listener hears of a builder inside another step, but each gets the build's launcher. */
  Launcher decorate(Launcher launcher, Node node) {
    def build = Executor.currentExecutor()?.currentExecutable
    if (!(build instanceof AbstractBuild)) return launcher
    def job = build.project.rootProject
    def hasAny = hook.guarded('looking for stand-ins') { hook.isCopy(job) && job.configFile.asString().contains(MARK) }
    if (!hasAny) return launcher
    JschedAfterBuild.arm(hook, build)
    new JschedStandInLauncher(launcher, hook, build)
  }
}

/** It is no `DecoratedLauncher`, of which the git plugin warns at each checkout. */
class JschedStandInLauncher extends Launcher {
  Launcher inner
  def hook
  AbstractBuild build

  JschedStandInLauncher(Launcher inner, hook, AbstractBuild build) {
    super(inner)
    this.inner = inner
    this.hook = hook
    this.build = build
  }

  boolean isUnix() { inner.isUnix() }

  void kill(Map<String, String> variables) { inner.kill(variables) }

  Channel launchChannel(String[] command, OutputStream out, FilePath folder, Map<String, String> variables) {
    inner.launchChannel(command, out, folder, variables)
  }

  /** Only the innermost launcher applies these. */
  void prepareFilterRules(Run run, EnvVarsFilterableBuilder builder) { inner.prepareFilterRules(run, builder) }

  /** A build wrapper may have put a command of its own in front. */
  Proc launch(Launcher.ProcStarter starter) {
    def words = starter.cmds()
    if (!words.contains(JschedStandIns.MARK)) return inner.launch(starter)
    String xml = JschedStandIns.xmlIn(new FilePath(inner.channel, words.last()).readToString())
    new JschedStandInProc(work: { -> perform(xml) })
  }

  boolean perform(String xml) {
    try {
      return JschedStandIns.offered(hook, 'builder', JschedStandIns.classIn(xml)).call(build, inner.listener, xml)
    } catch (AbortException failure) {
      inner.listener.error(failure.message)
      return false
    }
  }
}

/** The work is done in `join`, from where an abort reaches the build as it does from any step. */
class JschedStandInProc extends Proc {
  Closure work

  int join() { work.call() ? 0 : 1 }
  boolean isAlive() { false }
  void kill() {}
  InputStream getStdout() { null }
  InputStream getStderr() { null }
  OutputStream getStdin() { null }
}

/** Performs one build's post-build actions. It belongs to the build, so it still acts, or fails it, when the hook is gone. */
class JschedAfterBuild extends RunListener<Run> {
  static final String START = "#!/usr/bin/env ${JschedStandIns.MARK} sh\n# Performed after the build."

  def hook
  AbstractBuild build
  List<String> xmls

  JschedAfterBuild() { super(Run) }

  /** A build may make more than one launcher, and under more than one hook. */
  static void arm(hook, AbstractBuild build) {
    def project = build.project
    def builders = project.hasProperty('prebuilders') ? project.prebuilders : project.hasProperty('builders') ? project.builders : []
    def xmls = builders.findAll { it instanceof Shell && it.command?.startsWith(START) }.collect { JschedStandIns.xmlIn(it.command) }
    boolean isArmed = RunListener.all().any { it.getClass().name == JschedAfterBuild.name && it.build.is(build) }
    if (xmls && build.building && !isArmed) RunListener.all().add(new JschedAfterBuild(hook: hook, build: build, xmls: xmls))
  }

  /** The result is final by now, and the build still has its log, its workspace and its variables. */
  void onCompleted(Run run, TaskListener listener) {
    // The scheduler counts a build that a shutdown aborts as lost, and may run it again.
    if (!run.is(build) || (build.result == Result.ABORTED && Jenkins.get().terminating)) return
    try {
      xmls.each { JschedStandIns.offered(hook, 'publisher', JschedStandIns.classIn(it)).call(build, listener, it) }
    } catch (Throwable error) {
      if (error instanceof AbortException) listener.error(error.message)
      else Functions.printStackTrace(error, listener.error('Jenkins Scheduler: the downstream builds were not triggered'))
      // `setResult` refuses by now, and the scheduler has yet to read the result.
      build.@result = build.result.combine(error instanceof InterruptedException ? Result.ABORTED : Result.FAILURE)
    }
  }

  void onFinalized(Run run) {
    if (run.is(build)) RunListener.all().remove(this)
  }
}

hook.add(LauncherDecorator.all(), new JschedStandIns(hook: hook))
