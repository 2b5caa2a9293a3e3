// Reads free space, the ids of credentials, the names of tool installations and the labels of clouds. No secret is read.
import hudson.model.ItemGroup
import hudson.security.ACL
import hudson.tools.ToolInstallation
import jenkins.model.Jenkins

def jenkins = Jenkins.get()
def classOf = { String name ->
  try {
    jenkins.pluginManager.uberClassLoader.loadClass("com.cloudbees.plugins.credentials.${name}")
  } catch (ClassNotFoundException ignored) {
    null
  }
}
def (provider, type) = ['CredentialsProvider', 'common.IdCredentials'].collect(classOf)
// A credentials plugin from before late 2023 has only this method, of whose overloads a folder would match two.
def older = { provider.getMethod('lookupCredentials', Class, ItemGroup, org.acegisecurity.Authentication, List) }
def lookUp = { ItemGroup group ->
  provider.methods.any { it.name == 'lookupCredentialsInItemGroup' } ? provider.lookupCredentialsInItemGroup(type, group, ACL.SYSTEM2, []) : older().invoke(null, type, group, ACL.SYSTEM, [])
}
// Builds can't use those of the scope SYSTEM.
def idsIn = { ItemGroup group -> provider ? lookUp(group).findAll { it.scope?.name() != 'SYSTEM' }*.id.toSet() : [].toSet() }

def credentials = ['': idsIn(jenkins)]
def visit
visit = { ItemGroup parent, Set inherited ->
  for (folder in parent.items.findAll { it instanceof ItemGroup && !(it instanceof hudson.model.Job) }) {
    def ids = idsIn(folder)
    if (ids - inherited) credentials[folder.fullName] = ids - inherited
    visit(folder, ids)
  }
}
visit(jenkins, credentials[''])

def installations = ToolInstallation.all().collectMany { descriptor ->
  def kind = descriptor.class.getAnnotation(org.jenkinsci.Symbol)?.value()?.first()
  descriptor.installations.collect { [kind: kind, name: it.name] }
}

def workspaces = new File(jenkins.expandVariablesForDirectory(jenkins.rawWorkspaceDir, 'any', new File(jenkins.rootDir, 'jobs/any').path))
while (!workspaces.exists()) workspaces = workspaces.absoluteFile.parentFile
def fullest = [workspaces, jenkins.rootDir].min { it.usableSpace }

// A cloud doesn't list its labels. But asking it about any label has it parse its own, and Jenkins then knows those.
jenkins.clouds.each { it.canProvision(jenkins.selfLabel) }
def cloudLabels = jenkins.clouds ? jenkins.labelAtoms.findAll { label -> jenkins.clouds.any { it.canProvision(label) } }*.name : []

def workspaceDir = new File(jenkins.expandVariablesForDirectory(jenkins.rawWorkspaceDir, '${JOB}', '${ITEM_ROOTDIR}')).absolutePath
def disk = [free: fullest.usableSpace, total: fullest.totalSpace]
answer([disk: disk, workspaceDir: workspaceDir, credentials: credentials, installations: installations] + (cloudLabels ? [cloudLabels: cloudLabels] : [:]))
