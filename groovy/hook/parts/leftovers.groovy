// Kills the processes that a freestyle build leaves running. Jenkins looks for its own build number in them, and they have the fleet's.
import hudson.Launcher
import hudson.model.AbstractBuild
import hudson.model.BuildListener
import hudson.model.Environment
import hudson.model.ParametersAction
import hudson.model.Run
import hudson.model.listeners.RunListener

class JschedLeftovers extends RunListener<Run> {
  def hook

  JschedLeftovers() { super(Run) }

  Environment setUpEnvironment(AbstractBuild build, Launcher launcher, BuildListener listener) {
    hook.guarded('looking at a build') {
      if (!hook.isCopy(build.project.rootProject)) return null
      // As on one Jenkins, a process is spared if the job itself changes one of the variables, as with BUILD_ID=dontKillMe.
      def added = build.rootBuild.getActions(ParametersAction).collectMany { it.allParameters }
        .findAll { it.description == 'Set by Jenkins Scheduler.' }.collectEntries { [it.name, it.value] }
      Map own = new HashMap(build.characteristicEnvVars)
      Map given = added.subMap(own.keySet())
      given ? new JschedKill(hook: hook, launcher: launcher, marks: own + given + added.subMap(['JSCHED_ATTEMPT'])) : null
    }
  }
}

/** A listener's environment is torn down after the job's own, and just before Jenkins looks for processes itself. */
class JschedKill extends Environment {
  def hook
  Launcher launcher
  Map marks

  boolean tearDown(AbstractBuild build, BuildListener listener) {
    hook.guarded('ending what a build left running') { launcher.kill(marks) }
    true
  }
}

// A hook from before the parts does this in the listener that also pushes, which must stay.
if (!RunListener.all().any { it.getClass().name == 'JschedRuns' }) hook.add(RunListener.all(), new JschedLeftovers(hook: hook))
