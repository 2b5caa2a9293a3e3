import hudson.FilePath
import hudson.model.*
import hudson.model.listeners.SCMListener
import hudson.scm.SCM
import hudson.scm.SCMRevisionState
import jenkins.model.Jenkins

/**
 * Lists a checkout's changes again where the git plugin has missed the commit that was built last: the workspace lacks it, as in a
 * shallow clone, after a forced push, or if a build elsewhere made it by merging, or the branch had its other name then.
 */
class JschedChangelogs extends SCMListener {
  def hook

  void onCheckout(Run run, SCM scm, FilePath workspace, TaskListener listener, File changelog, SCMRevisionState baseline) {
    if (scm.getClass().name != 'hudson.plugins.git.GitSCM' || !hook.isCopy(JschedInside.rootJobOf(run))) return
    try {
      complete(run, scm, workspace, listener, changelog)
    } catch (RuntimeException error) {
      // A Pipeline would go on after this kind of error.
      throw new IOException('Jenkins Scheduler could not list the changes since the last build', error)
    }
  }

  void complete(Run run, scm, FilePath workspace, TaskListener listener, File changelog) {
    def copy = JschedCopy.of(hook, JschedInside.rootJobOf(run))
    def (head, before) = [scm.getBuildData(run)?.lastBuiltRevision, scm.getBuildData(run.previousBuild)]
    if (!head || !before) return
    boolean renamed = mergeNames(before, head)
    [run.previousBuiltBuild, run.previousSuccessfulBuild].findResults { scm.getBuildData(it) }.each { mergeNames(it, head) }
    def last = head.branches.findResult { before.getLastBuildOfBranch(it.name) }
    if (!last || !renamed && (changelog?.length() || last.revision.sha1 == head.sha1 || copy.ranHere(last.buildNumber))) return
    def extension = { String name -> scm.extensions.find { it.getClass().simpleName == name } }
    def git = scm.createClient(TaskListener.NULL, run.getEnvironment(listener), run, workspace)
    def has = { String commit -> succeeds { git.revParse(commit) } }
    boolean present = has(last.revision.sha1String)
    if (present && !renamed) return
    // No server has a merge that a build made, but it has the commit that was merged.
    String base = (present ? last.revision : last.marked).sha1String
    def refs = [JschedInside.typeOf('org.eclipse.jgit.transport.RefSpec').newInstance(base)]
    boolean found = has(base) || scm.getParamExpandedRepos(run, listener).any { remote ->
      succeeds { git.fetch_().from(remote.getURIs()[0], refs).tags(false).shallow(extension('CloneOption')?.shallow ?: false).execute() }
    }
    if (!changelog || extension('ChangelogToBranch')) return
    listener.logger.println(found ? "Listing the changes since ${base}" : "The last build's commit ${base} is gone, so all commits count as changes")
    changelog.withWriter('UTF-8') { writer ->
      def command = git.changelog().includes(head.sha1String).to(writer).max(scm.MAX_CHANGELOG)
      (found ? command.excludes(base) : command).execute()
    }
  }

  /** A build that the scheduler pins to one of a job's branches calls it refs/remotes/origin/x, and any other origin/x. */
  static boolean mergeNames(data, head) {
    head.branches*.name.findAll().count { String name ->
      def (own, other) = [name, name.startsWith('refs/remotes/') ? name - 'refs/remotes/' : "refs/remotes/${name}".toString()].collect { data.getLastBuildOfBranch(it) }
      other && (!own || other.buildNumber > own.buildNumber) && (data.buildsByBranchName[name] = other)
    }
  }

  static boolean succeeds(Closure gitCall) {
    try {
      gitCall()
      return true
    } catch (Exception error) {
      if (!JschedInside.typeOf('hudson.plugins.git.GitException').isInstance(error)) throw error
      return false
    }
  }
}
