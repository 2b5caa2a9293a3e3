// Performs the builders that a copy holds as stand-ins, which are shell steps with the builder's XML in their script.
// Another part offers a builder as `hook.shared['builder CLASS'] = { build, listener, xml -> whether the build goes on }`.
import hudson.AbortException
import hudson.FilePath
import hudson.Launcher
import hudson.LauncherDecorator
import hudson.Proc
import hudson.model.AbstractBuild
import hudson.model.Executor
import hudson.model.Node
import hudson.model.Run
import hudson.tasks.Shell
import jenkins.tasks.filters.EnvVarsFilterableBuilder

class JschedStandIns extends LauncherDecorator {
  static final String MARK = 'JSCHED_STAND_IN=1'

  def hook

  static String xmlIn(String script) { script.substring(script.indexOf('<?xml')) }

  static String classIn(String xml) { (xml =~ /<([\w.]+)/)[0][1] }

  /** No listener hears of a builder inside another step, but each gets the build's launcher. */
  Launcher decorate(Launcher launcher, Node node) {
    def build = Executor.currentExecutor()?.currentExecutable
    if (!(build instanceof AbstractBuild)) return launcher
    def job = build.project.rootProject
    def hasAny = hook.guarded('looking for stand-ins') { hook.isCopy(job) && job.configFile.asString().contains(MARK) }
    hasAny ? new JschedStandInLauncher(launcher, hook, build) : launcher
  }
}

class JschedStandInLauncher extends Launcher.DecoratedLauncher {
  def hook
  AbstractBuild build

  JschedStandInLauncher(Launcher inner, hook, AbstractBuild build) {
    super(inner)
    this.hook = hook
    this.build = build
  }

  /** Jenkins doesn't hand these on, and only the innermost launcher applies them. */
  void prepareFilterRules(Run run, EnvVarsFilterableBuilder builder) { inner.prepareFilterRules(run, builder) }

  /** A build wrapper may have put a command of its own in front. */
  Proc launch(Launcher.ProcStarter starter) {
    def words = starter.cmds()
    if (!words.contains(JschedStandIns.MARK)) return inner.launch(starter)
    String xml = JschedStandIns.xmlIn(new FilePath(inner.channel, words.last()).readToString())
    new JschedStandInProc(work: { -> perform(xml) })
  }

  boolean perform(String xml) {
    String type = JschedStandIns.classIn(xml)
    try {
      def builder = hook.shared['builder ' + type]
      if (!builder) throw new AbortException("The hook here lacks the part for ${type}. See \"jsched controllers get NAME\".")
      return builder.call(build, inner.listener, xml)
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

hook.add(LauncherDecorator.all(), new JschedStandIns(hook: hook))

/** The XML of the stand-ins of one class among a project's own builders. */
hook.shared.standIns = { project, String type ->
  def builders = project.hasProperty('prebuilders') ? project.prebuilders : project.hasProperty('builders') ? project.builders : []
  builders.findAll { it instanceof Shell && it.command?.startsWith("#!/usr/bin/env ${JschedStandIns.MARK} ") }
    .collect { JschedStandIns.xmlIn(it.command) }.findAll { JschedStandIns.classIn(it) == type }
}
hook.onStop { hook.shared.remove('standIns') }
