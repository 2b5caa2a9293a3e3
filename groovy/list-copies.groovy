// Lists the scheduler's jobs on this controller.
def now = System.currentTimeMillis()
answer(jenkins.allItems(Job).findAll { jobIdOf(it) }.collect { job ->
  def workspaces = workspacesOf(job)
  def last = job.lastBuild
  def usedAt = [last ? last.startTimeInMillis + last.duration : 0, *workspaces*.lastModified()].max()
  def old = input.keepMs == null ? [] : executionsOf(job, input.keepMs as long, 2)
  [
    name: job.fullName, jobId: jobIdOf(job), adopted: job.description.contains('Adopted with its history. Its name: '),
    busy: isBusy(job), listedAt: now, idleMs: Math.max(0, now - usedAt),
    hasWorkspace: !workspaces.empty, hasExecutions: last != null, hasOld: !old.empty,
    hasOldBesideLastSuccess: old.any { it != job.lastSuccessfulBuild },
  ]
})
