// Tells the scheduler's own jobs and directories from all others. It stands before the scripts that list and remove them.
import hudson.model.*
import jenkins.model.Jenkins

jenkins = Jenkins.get()

/** Null for a job that this scheduler did not put here. "Copy from" copies the stamp too, but not the name in it. */
Integer jobIdOf(item) {
  def stamp = item instanceof Job && item instanceof TopLevelItem ? item.description =~ /\[Managed by Jenkins Scheduler (\w+), job (\d+), [^\]]*? Its name: ([^\]]+)\]/ : null
  stamp && stamp[-1][1] == input.installationId && stamp[-1][3].equalsIgnoreCase(item.fullName) ? stamp[-1][2] as Integer : null
}

/** Null for a custom workspace, which others may share. A warm-up's counts until the job that it is for has a copy. */
File baseOf(Job job) {
  if (!(job instanceof AbstractProject && job.customWorkspace)) return new File(jenkins.getWorkspaceFor(job).remote)
  def warms = job.name.startsWith('jsched-warm-up-') && job.description.contains("into that job's own workspace")
  if (!warms) return null
  def directory = new File(jenkins.rootPath.child(job.customWorkspace).remote)
  jenkins.allItems(Job).any { it instanceof TopLevelItem && job.customWorkspace.contains(it.fullName) && new File(jenkins.getWorkspaceFor(it).remote).absoluteFile == directory } ? null : directory
}

listings = [:]

/** With `@2`, `@tmp`, `@script` and their kin. No job's name holds a "@". */
List<File> workspacesOf(Job job) {
  def base = baseOf(job)
  if (!base) return []
  if (!listings.containsKey(base.parent)) listings[base.parent] = (base.parentFile.list() ?: [] as String[]).groupBy { it.replaceFirst(/@.*/, '') }
  (listings[base.parent][base.name] ?: []).collect { new File(base.parent, it) }
}

boolean mayGo(Run run) {
  !run.logUpdated && !run.keepLog
}

/** Oldest first. */
List<Run> executionsOf(Job job, long olderThanMs, int most) {
  def old = []
  for (def run = job.firstBuild; run && old.size() < most; run = run.nextBuild) {
    if (System.currentTimeMillis() - run.startTimeInMillis - run.duration < olderThanMs) break
    if (mayGo(run)) old << run
  }
  old
}

boolean isBusy(Job job) {
  // The last run may be the stub of a build that runs elsewhere.
  def note = job.lastBuild ? new File(job.lastBuild.rootDir, 'jsched.txt') : null
  boolean isStub = note?.exists() && note.text.startsWith('stub')
  job.inQueue || (job.building && !isStub) || jenkins.computers.any { computer ->
    computer.allExecutors.any { it.currentWorkUnit?.work?.ownerTask.is(job) }
  }
}
