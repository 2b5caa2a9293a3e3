// Removes workspaces, executions and copies of the scheduler's jobs, or with dryRun measures them. It stops when its time is up.
import hudson.Util
import hudson.model.Queue
import java.nio.file.*

TRASH = '@jsched-trash-'

long sizeOf(File root) {
  long size = 0
  Files.walkFileTree(root.toPath(), [
    preVisitDirectory: { path, attributes -> FileVisitResult.CONTINUE },
    visitFile: { path, attributes -> size += attributes.size(); FileVisitResult.CONTINUE },
    visitFileFailed: { path, error -> FileVisitResult.CONTINUE },
    postVisitDirectory: { path, error -> FileVisitResult.CONTINUE },
  ] as FileVisitor)
  size
}

boolean overlaps(File directory, String other) {
  def (a, b) = [directory, new File(other)]*.canonicalFile*.toPath()
  b.startsWith(a)
}

customs = jenkins.allItems(AbstractProject).findAll { it.customWorkspace && !(jobIdOf(it) && it.name.startsWith('jsched-warm-up-')) }
  .collectMany { job ->
    def variables = System.getenv() + [JENKINS_HOME: jenkins.rootDir.path, JOB_NAME: job.fullName, JOB_BASE_NAME: job.name]
    [jenkins.rootPath.child(Util.replaceMacro(job.customWorkspace, variables)), job.lastBuild?.workspace].findAll()*.remote
  }

/**
 * While these locks are held no build can start or be given a directory. Each is only renamed under them, so a build that
 * comes a moment later makes a new one.
 */
Map removeWorkspaces(Job job) {
  def directories = workspacesOf(job)
  def leases = jenkins.toComputer().workspaceList
  String objection
  def setAside = {
    synchronized (leases) {
      if (isBusy(job) || leases.@inUse.keySet().any { path -> directories.any { overlaps(it, path) } }) objection = 'it is in use'
      else if (customs.any { path -> directories.any { overlaps(it, path) } }) objection = "another job's custom workspace is in it"
      else if (!input.dryRun) directories = directories.collect { Files.move(it.toPath(), new File(it.parent, it.name.replaceFirst(/@.*/, '') + TRASH + UUID.randomUUID()).toPath()).toFile() }
    }
  }
  Queue.withLock({ setAside() } as Runnable)
  if (objection) return [spared: objection]
  def bytes = directories.sum(0L) { sizeOf(it) }
  if (!input.dryRun) directories.each { Util.deleteRecursive(it) }
  listings.clear()
  [bytes: bytes, count: directories.size()]
}

/** `spare` keeps the last that succeeded, as Jenkins' own rotation does. */
Map removeExecutions(Job job, List numbers, boolean spare) {
  def runs = numbers.collect { job.getBuildByNumber(it as int) }.findAll { it && mayGo(it) && !(spare && it == job.lastSuccessfulBuild) }
  def bytes = runs.sum(0L) { sizeOf(it.rootDir) }
  if (!input.dryRun) runs*.delete()
  [bytes: bytes, count: runs.size()]
}

/** Jenkins would leave its workspaces behind. */
Map removeCopy(Job job, Set numbers) {
  if (isBusy(job)) return [spared: 'it is in use']
  if (!job.builds.every { numbers.contains(it.number) && mayGo(it) }) return [spared: 'it has executions that are kept']
  def workspaces = workspacesOf(job) ? removeWorkspaces(job) : [bytes: 0]
  if (workspaces.spared) return workspaces
  def bytes = workspaces.bytes + sizeOf(job.rootDir)
  if (!input.dryRun) job.delete()
  [bytes: bytes, count: 1]
}

def until = System.nanoTime() + (input.budgetMs as long) * 1000000L
def outcomes = []
long freed = 0
for (removal in input.removals) {
  if (outcomes && System.nanoTime() > until) break
  def job = jenkins.getItemByFullName(removal.name)
  def outcome
  try {
    if (removal.onlyForSpace && freed >= input.wantedBytes) break
    if (jobIdOf(job) != removal.jobId) outcome = [spared: 'it is gone, or no longer ours']
    else if (removal.what == 'workspace') outcome = removeWorkspaces(job)
    else if (removal.what == 'copy') outcome = removeCopy(job, (removal.numbers ?: []) as Set)
    else outcome = removeExecutions(job, removal.numbers, removal.spareLastSuccess as boolean)
  } catch (IOException error) {
    outcome = [spared: "${error}".take(300)]
  }
  freed += outcome.bytes ?: 0
  outcomes << outcome
}
answer(outcomes)
