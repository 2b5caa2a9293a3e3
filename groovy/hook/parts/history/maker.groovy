import hudson.XmlFile
import hudson.model.*
import hudson.triggers.SCMTrigger
import hudson.triggers.TimerTrigger
import java.util.concurrent.CopyOnWriteArrayList
import jenkins.model.Jenkins

/** Makes Jenkins' objects from what the scheduler says of a build. */
class JschedMaker extends JschedInside {
  static final String ADDED = 'Set by Jenkins Scheduler.'

  static Cause causeOf(Map cause) {
    switch (cause.type) {
      case 'timer': return new TimerTrigger.TimerTriggerCause()
      case 'remote': return new Cause.RemoteCause(cause.address, cause.note)
      case 'push':
        def github = cause.gitHubUser == null ? null : typeOf('com.cloudbees.jenkins.GitHubPushCause')
        return github ? github.newInstance(cause.gitHubUser) : new SCMTrigger.SCMTriggerCause('')
      case 'user':
        // Jenkins calls a user whom it doesn't know "anonymous".
        if (!User.getById(cause.name, false) && User.isIdOrFullnameAllowed(cause.name)) User.getById(cause.name, true).save()
        return new Cause.UserIdCause(cause.name)
    }
    def step = cause.byStep ? typeOf('org.jenkinsci.plugins.workflow.support.steps.build.BuildUpstreamCause') : null
    def fields = [upstreamProject: cause.job, upstreamBuild: cause.number, upstreamUrl: cause.path, upstreamCauses: cause.causes.collect { causeOf(it) }]
    step ? make(step, fields + [nodeId: '']) : make(Cause.UpstreamCause, fields)
  }

  /** A run's second such action reaches its environment, but not `params`. */
  static ParametersAction parametersOf(Map values, String description = null) {
    def list = values.collect { name, value ->
      value instanceof Boolean ? new BooleanParameterValue(name, value) : new StringParameterValue(name, value, description)
    }
    new ParametersAction(list, values.keySet())
  }

  /** Each run has the last commit of every branch so far. Those that the scheduler doesn't know come from the runs before. */
  static gitDataOf(job, int number, Map git) {
    def (dataType, buildType, revisionType, branchType) = ['util.BuildData', 'util.Build', 'Revision', 'Branch'].collect { typeOf("hudson.plugins.git.${it}") }
    def revision = { String commit, String branch ->
      def id = typeOf('org.eclipse.jgit.lib.ObjectId').fromString(commit)
      revisionType.newInstance(id, branch == null ? [] : [branchType.newInstance(branch, id)])
    }
    def build = { Map built -> make(buildType, [marked: revision(built.marked ?: built.commit, built.branch), revision: revision(built.commit, built.branch), hudsonBuildNumber: built.number]) }
    def data = dataType.newInstance()
    data.remoteUrls.addAll(git.urls)
    if (git.partial) {
      // Jenkins compares addresses as they are written, and the scheduler has this one without its login.
      data.remoteUrls.addAll(job.configFile.asString().findAll(/\w+:\/\/[^\/@\s<'"]+@[^\s<'"]+/).findAll { it.replaceFirst('//[^/]*@', '//') in git.urls })
      def older
      for (def run = job.getNearestOldBuild(number - 1); run && !older; run = run.previousBuild)
        older = run.getActions(dataType).reverse().find { !it.remoteUrls.disjoint(data.remoteUrls) }
      if (older) data.buildsByBranchName.putAll(older.buildsByBranchName)
    }
    git.branches.each { data.buildsByBranchName[it.branch] = build(it) }
    data.lastBuild = build(git.last)
    data
  }

  /** On the disk every stub has ended, so that nothing waits for one after a restart. */
  static void write(job, int number, Map stub) {
    def folder = folderOf(job, number)
    def gitType = typeOf('hudson.plugins.git.GitSCM')
    def git = gitType ? stub.git : []
    def actions = [new CauseAction(stub.causes.collect { causeOf(it) }), parametersOf(stub.parameters), parametersOf(stub.links, ADDED)]
    actions += git.collect { gitDataOf(job, number, it) }
    def fields = [project: job, queueId: Run.QUEUE_ID_UNKNOWN, result: Result.fromString(stub.result ?: 'NOT_BUILT'), charset: 'UTF-8']
    fields += [timestamp: stub.startedAt as long, duration: stub.durationMs as long, displayName: stub.displayName, description: stub.description]
    folder.mkdirs()
    new File(folder, 'log').setText(stub.log, 'UTF-8')
    lacksFileIn(folder).with { stub.lacks ? setText(stub.lacks.join(' ')) : delete() }
    def scm = git && stub.changelogs ? gitType.newInstance(git[0].urls[0] ?: 'unknown') : null
    def changelogs = (scm ? stub.changelogs : []).withIndex().collect { text, index -> new File(folder, "changelog${index ?: ''}.xml").with { setText(text, 'UTF-8'); it } }
    def type = job.lazyBuildMixIn.buildClass
    if (job instanceof AbstractProject) {
      actions << parametersOf(stub.variables)
      if (scm) fields.scm = scm.createChangeLogParser()
    } else {
      def environment = typeOf('org.jenkinsci.plugins.workflow.cps.EnvActionImpl')
      if (environment) actions << change(environment.newInstance(), [env: new TreeMap(stub.variables)])
      def checkout = typeOf(type.name + '$SCMCheckout')
      fields += [completed: true, checkouts: changelogs.collect { make(checkout, [scm: scm, node: '', workspace: '', changelogFile: it]) }]
    }
    new XmlFile(Run.XSTREAM, new File(folder, 'build.xml')).write(make(type, fields + [actions: new CopyOnWriteArrayList(actions)]))
  }

  /** A freestyle build may wait at a checkpoint for the one before it, through that one's `runner`. */
  static void markRunning(run) {
    change(run, [result: null, startTime: run.timeInMillis])
    if (!(run instanceof AbstractBuild)) return
    def type = [run.getClass(), Build].collectMany { it.declaredClasses as List }.find { it.simpleName.endsWith('BuildExecution') }
    def constructor = type.declaredConstructors.find { it.parameterCount == 1 }
    constructor.accessible = true
    change(run, [runner: constructor.newInstance(run), state: stateOf('BUILDING')])
  }

  static void markEnded(run, Result result) {
    change(run, [result: result, state: stateOf('COMPLETED')])
    def runner = fieldOf(Run, 'runner').get(run)
    if (runner) fieldOf(runner.getClass(), 'checkpoints').get(runner).allDone()
  }

  static stateOf(String name) { fieldOf(Run, 'state').type.enumConstants.find { it.name() == name } }
}
