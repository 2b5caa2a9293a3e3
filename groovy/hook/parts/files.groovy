// Jenkins leaves a file parameter in the workspace, where a later build that sends none finds it. On a fleet that would
// depend on the controller, so the file is removed. That comes before the checkout, which restores a file that it replaced.
import hudson.FilePath
import hudson.model.AbstractBuild
import hudson.model.BuildListener
import hudson.model.FileParameterDefinition
import hudson.model.FileParameterValue
import hudson.model.ParametersAction
import hudson.model.ParametersDefinitionProperty
import hudson.model.WorkspaceListener
import hudson.slaves.WorkspaceList

class JschedFiles extends WorkspaceListener {
  def hook

  void beforeUse(AbstractBuild build, FilePath workspace, BuildListener listener) {
    def declared = hook.guarded('looking for file parameters') {
      def job = build.project.rootProject
      def all = job.getProperty(ParametersDefinitionProperty)?.parameterDefinitions
      def files = all?.findAll { it instanceof FileParameterDefinition }
      files && hook.isCopy(job) ? files*.name : null
    }
    if (!declared) return
    // Only what a parameter has put there is removed, so each workspace has a list of that.
    def list = WorkspaceList.tempDir(workspace).child('jsched-files')
    def earlier = list.exists() ? list.read().getText('UTF-8').readLines() : []
    earlier.findAll { workspace.child(it).exists() && workspace.isDescendant(it) && !workspace.child(it).isDirectory() }
      .each { workspace.child(it).delete() }
    def sent = build.getAction(ParametersAction)?.parameters?.findAll { it instanceof FileParameterValue }*.name ?: []
    list.write(sent.join('\n'), 'UTF-8')
    (declared - sent).each { listener.logger.println("No file was sent for ${it}, and that of an earlier build is not kept") }
  }
}

hook.add(WorkspaceListener.all(), new JschedFiles(hook: hook))
