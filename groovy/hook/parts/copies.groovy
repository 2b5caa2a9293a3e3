// Writes the files that the scheduler sends for `copyArtifacts` into the workspace, and asks for the plugin's own builder.
import hudson.EnvVars
import hudson.ExtensionList
import hudson.FilePath
import hudson.Launcher
import hudson.Util
import hudson.model.AbstractBuild
import hudson.model.Environment
import hudson.model.Items
import hudson.model.Run
import hudson.model.TaskListener
import hudson.tasks.Builder
import hudson.tasks.Fingerprinter
import java.security.MessageDigest
import jenkins.model.Jenkins
import jenkins.tasks.SimpleBuildStep

class JschedCopies {
  static final String BUILDER = 'hudson.plugins.copyartifact.CopyArtifact'
  static final LEAVES_TARGET = ~/(^|\/)\.{0,2}(\/|$)|\\|^[a-zA-Z]:\//

  def hook
  Class requests

  /** What Jenkins' own list of artifacts leaves out. */
  Map describe(Map input) {
    Run run = hook.run(input)
    def root = run?.artifactManager?.root()
    [files: run?.artifacts?.collect {
      def file = root.child(it.relativePath)
      String link = file.readLink() ?: (Util.isSymlink(new File(run.artifactsDir, it.relativePath)) ? '' : null)
      [path: it.relativePath, link: link, mode: link ? -1 : file.mode(), modifiedMs: file.lastModified()]
    }]
  }

  /** Asks from the calling thread. A matrix's configuration has a workspace of its own, but asks as its parent. */
  void perform(String xml, Run run, FilePath workspace, TaskListener listener) {
    Map args = requests.ofXml(xml, run, listener) + [key: "workspace ${UUID.randomUUID()}".toString()]
    hook.shared[args.key] = workspace
    try {
      hook.shared.ask(run instanceof AbstractBuild ? run.rootBuild : run, listener, 'copyArtifacts', args) { String state, source ->
        if (source && run instanceof AbstractBuild) setVariable(run, args, source)
        state == 'done'
      }
    } finally {
      hook.shared.remove(args.key)
    }
  }

  static void setVariable(AbstractBuild build, Map args, Map source) {
    String suffix = args.resultVariableSuffix ==~ /[\w.]+/ ? args.resultVariableSuffix : source.suffix
    build.environments.add(Environment.create(new EnvVars("COPYARTIFACT_BUILD_NUMBER_${suffix}".toString(), source.number as String)))
  }

  Map receive(Map input, InputStream body) {
    Run run = hook.run(input)
    def question = hook.shared.question(run, input.id)
    if (question?.step != 'copyArtifacts') return [outcome: 'ended']
    FilePath workspace
    try {
      workspace = question.args.key ? hook.shared[question.args.key] : question.workspace()
    } catch (IOException ignored) {
    }
    if (!workspace) return [outcome: 'offline']

    def isOpen = { question.args.key ? hook.shared.containsKey(question.args.key) : run.logUpdated && !question.context.completed }
    FilePath target = workspace.child(question.args.target)
    if (question.args.includeBuildNumberInTargetPath) target = target.child(input.from.number as String)
    try {
      if (!input.file) target.mkdirs()
      else if (input.file.path =~ LEAVES_TARGET) throw new IOException('its path leads out of the target')
      else {
        String digest = write(target.child(input.file.path), input.file, body, isOpen)
        if (digest && question.args.fingerprintArtifacts) fingerprint(run, input.from, input.file.path.tokenize('/').last(), digest)
      }
      return [outcome: 'written']
    } catch (IOException error) {
      // The sender reads no answer before it has sent all. If the error was the body's, this throws again.
      if (isOpen()) body.transferTo(OutputStream.nullOutputStream())
      return [outcome: 'failed', problem: error.toString()]
    }
  }

  /** Gives the MD5 of a file that is no link. A former leader may still be sending the same file. */
  static String write(FilePath file, Map about, InputStream body, Closure isOpen) {
    synchronized ("jsched ${System.identityHashCode(file.channel)} ${file.remote}".toString().intern()) {
      file.parent.mkdirs()
      file.delete()
      if (about.link) {
        file.symlinkTo(about.link, TaskListener.NULL)
        return null
      }
      try {
        def md5 = MessageDigest.getInstance('MD5')
        long size = 0
        file.write().withCloseable { out ->
          byte[] bytes = new byte[1 << 16]
          for (int count = body.read(bytes); count >= 0; count = body.read(bytes)) {
            out.write(bytes, 0, count)
            md5.update(bytes, 0, count)
            size += count
            if (!isOpen()) throw new IOException('the step has ended')
          }
        }
        // An agent reports a failed write only at a later one.
        if (file.length() != size) throw new IOException("only ${file.length()} of ${size} bytes could be written")
        if (about.modifiedMs != null) file.touch(about.modifiedMs)
        if (about.mode != null && about.mode != -1) file.chmod(about.mode)
        return Util.toHexString(md5.digest())
      } catch (IOException error) {
        file.delete()
        throw error
      }
    }
  }

  static synchronized void fingerprint(Run run, Map from, String name, String digest) {
    def record = Jenkins.get().fingerprintMap.getOrCreate((Run) null, name, digest)
    record.add(from.job, from.number)
    record.addFor(run)
    def action = run.getAction(Fingerprinter.FingerprintAction)
    if (action) action.add([(name): digest])
    else run.addAction(new Fingerprinter.FingerprintAction(run, [(name): digest]))
  }
}

/** Stands in for the plugin's builder in `step([$class: 'CopyArtifact'])` and `steps.copyArtifacts`. */
class JschedCopyBuilder extends Builder implements SimpleBuildStep {
  JschedCopies copies
  String xml

  void perform(Run run, FilePath workspace, EnvVars env, Launcher launcher, TaskListener listener) {
    copies.perform(xml, run, workspace, listener)
  }
}

if (!hook.shared.ask) throw new IllegalStateException('the part "questions" does not run')
def loader = Jenkins.get().pluginManager.uberClassLoader
def copies = new JschedCopies(hook: hook, requests: new GroovyClassLoader(loader).parseClass(libraryFile('CopyRequest')))
hook.route('artifacts', copies.&describe)
hook.upload('copy-artifact', copies.&receive)
hook.shared['builder ' + JschedCopies.BUILDER] = { AbstractBuild build, TaskListener listener, String xml ->
  copies.perform(xml, build, build.workspace, listener)
  true
}
hook.onStop { hook.shared.remove('builder ' + JschedCopies.BUILDER) }

// Loaded by name, as freestyle jobs need no Pipeline plugin. Jenkins only logs what a listener throws, and goes on.
if (Jenkins.get().getPlugin('copyartifact') && Jenkins.get().getPlugin('workflow-basic-steps')) {
  def listeners = loader.loadClass('org.jenkinsci.plugins.workflow.flow.StepListener')
  hook.add(ExtensionList.lookup(listeners), [notifyOfNewStep: { step, context ->
    try {
      def field = step.getClass().fields.find { it.name == 'delegate' }
      if (field?.get(step)?.getClass()?.name != JschedCopies.BUILDER || !hook.isCopy(context.get(Run).parent)) return
      field.accessible = true
      field.set(step, new JschedCopyBuilder(copies: copies, xml: Items.XSTREAM2.toXML(field.get(step))))
    } catch (Exception error) {
      context.onFailure(error)
    }
  }].asType(listeners))
}
