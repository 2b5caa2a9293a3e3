// Gives the runs of a copy the fleet's numbers and causes, and keeps a stub of each build that the scheduler wants seen here.
// Numbers and the map of a job's runs change only under the queue's lock, under which Jenkins makes a run too.
// Its classes are in the folder `history`.
import hudson.model.*
import hudson.model.listeners.RunListener
import hudson.model.listeners.SCMListener
import hudson.model.queue.QueueListener
import hudson.security.ACL
import java.util.concurrent.ConcurrentHashMap
import jenkins.model.Jenkins
import jenkins.model.lazy.LazyBuildMixIn

['state', 'runner', 'startTime', 'previousBuildInProgress', 'isPendingDelete'].each { JschedInside.fieldOf(Run, it) }
JschedInside.fieldOf(Job, 'nextBuildNumber')
JschedInside.fieldOf(LazyBuildMixIn.RunMixIn, 'selfReference')
['histories', 'births'].each { hook.shared.putIfAbsent(it, new ConcurrentHashMap()) }
hook.add(QueueListener.all(), new JschedNumbers(hook: hook))
hook.add(RunListener.all(), new JschedBirths(hook: hook))
hook.add(Jenkins.get().getExtensionList(SCMListener), new JschedChangelogs(hook: hook))

/** Ends the running stubs of jobs that are gone or no longer ours, and gives the ids of the other jobs that have any. */
def watchedJobIds = { ->
  hook.shared.histories.findAll { it.value.running }.findResults { name, memory ->
    def job = Jenkins.get().getItemByFullName(name)
    if (job && hook.isCopy(job)) return JschedCopy.jobIdOf(job)
    memory.running.keySet().each { JschedMaker.markEnded(memory.running.remove(it), Result.NOT_BUILT) }
    null
  }
}
hook.onStop(watchedJobIds)
// Once the hook is gone, an item could run and leave its ticket behind.
hook.onStop {
  for (job in hook.shared.histories.findAll { it.value.starts }.keySet().findResults { Jenkins.get().getItemByFullName(it) })
    if (!hook.isCopy(job)) new File(job.rootDir, 'jsched-tickets').deleteDir()
}

hook.route('ticket') { Map input ->
  def job = hook.job(input.job)
  [isUnused: job != null && JschedCopy.of(hook, job).ticketOf(input.marker).exists()]
}

hook.route('history') { Map input ->
  def job = input.job ? hook.job(input.job) : null
  def asSystem = ACL.as2(ACL.SYSTEM2)
  try {
    if (!job || JschedCopy.jobIdOf(job) != input.jobId) return [copy: null, watched: watchedJobIds()]
    def copy = JschedCopy.of(hook, job)
    synchronized (copy.memory) {
      def found = copy.update(input)
      def aside = copy.asideJobs().collect { [name: it.fullName, changedAt: it.buildDir.lastModified()] }
      return [copy: [found: found, adopted: copy.adopted, aside: aside, keeps: copy.memory.keeps ?: -1, session: Jenkins.SESSION_HASH], watched: watchedJobIds()]
    }
  } finally {
    asSystem.close()
  }
}

def wrapper = JschedInside.typeOf('org.jenkinsci.plugins.workflow.support.steps.build.RunWrapper')
if (wrapper) {
  def isCopy = hook.&isCopy
  wrapper.metaClass.getAbsoluteUrl = { ->
    def run = delegate.build()
    def link = run.getActions(ParametersAction).collectMany { it.allParameters }.find { it.name == 'BUILD_URL' && it.description == JschedMaker.ADDED }
    link && isCopy(run.parent) ? link.value : run.absoluteUrl
  }
  def reads = new JschedReads(hook: hook)
  wrapper.methods.findAll { it.name.startsWith('getPrevious') }.each { getter ->
    wrapper.metaClass."${getter.name}" = { ->
      def (self, run) = [delegate, delegate.build()]
      // A build is shown the builds before itself as it starts.
      self.@currentBuild ? getter.invoke(self) : reads.earlier(run) { getter.invoke(self) }
    }
  }
  [ChangeSets: 'changes', BuildVariables: 'variables', Description: 'name', DisplayName: 'name', FullDisplayName: 'name'].each { name, what ->
    def getter = wrapper.getMethod("get${name}")
    wrapper.metaClass."${getter.name}" = { ->
      reads.complete(delegate.build(), what)
      getter.invoke(delegate)
    }
  }
  hook.onStop { GroovySystem.metaClassRegistry.removeMetaClass(wrapper) }
}
