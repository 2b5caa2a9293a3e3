// Has a job's numbering go on from a higher number. It never goes back.
def job = jenkins.model.Jenkins.get().getItemByFullName(input.name, hudson.model.Job)
synchronized (job) {
  if (job.nextBuildNumber < input.next) job.updateNextBuildNumber(input.next as int)
}
answer(job.nextBuildNumber)
