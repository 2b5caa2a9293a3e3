// Gives the runs of a copy the fleet's numbers and causes, and keeps a stub of each build that the scheduler wants seen here.
// Numbers and the map of a job's runs change only under the queue's lock, under which Jenkins makes a run too.
import hudson.AbortException
import hudson.FilePath
import hudson.Util
import hudson.XmlFile
import hudson.model.*
import hudson.model.Queue
import hudson.model.listeners.RunListener
import hudson.model.listeners.SCMListener
import hudson.model.queue.QueueListener
import hudson.scm.SCM
import hudson.scm.SCMRevisionState
import hudson.security.ACL
import hudson.tasks.LogRotator
import hudson.triggers.SCMTrigger
import hudson.triggers.TimerTrigger
import java.lang.reflect.Field
import java.nio.file.Files
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.CopyOnWriteArrayList
import java.util.concurrent.TimeUnit
import jenkins.model.Jenkins
import jenkins.model.PeepholePermalink
import jenkins.model.lazy.LazyBuildMixIn

/** Reaches what Jenkins has no API for, and the classes of plugins that may be missing. */
class JschedInside {
  static Class typeOf(String name) {
    try {
      return Jenkins.get().pluginManager.uberClassLoader.loadClass(name)
    } catch (ClassNotFoundException ignored) {
      return null
    }
  }

  static Field fieldOf(Class type, String name) {
    def field = type.declaredFields.find { it.name == name }
    if (!field && !type.superclass) throw new NoSuchFieldException(name)
    if (!field) return fieldOf(type.superclass, name)
    field.accessible = true
    field
  }

  static change(object, Map fields) {
    fields.each { name, value -> fieldOf(object.getClass(), name).set(object, value) }
    object
  }

  /** Calls no constructor, as when Jenkins reads the object from a file. */
  static make(Class type, Map fields) { change(Run.XSTREAM2.reflectionProvider.newInstance(type), fields) }

  static void locked(Closure work) { Queue.withLock({ work() } as Runnable) }

  static runsOf(job) { job.lazyBuildMixIn._getRuns() }

  static File folderOf(job, int number) { new File(job.buildDir, number as String) }

  static rootJobOf(Run run) { run instanceof AbstractBuild ? run.parent.rootProject : run.parent }

  /** A stub has this file if it doesn't show all of its build. */
  static File lacksFileIn(File folder) { new File(folder, 'jsched-lacks.txt') }

  static List configurationsOf(job) { job.getClass().simpleName == 'MatrixProject' ? job.items as List : [] }

  /** Reads a run from its folder, in place of any that the job has under that number. */
  static enlist(job, int number) {
    def run = runsOf(job).retrieve(folderOf(job, number))
    if (run) runsOf(job).put(number, run)
    run
  }

  static void unlist(job, int number) {
    def run = job.getBuildByNumber(number)
    if (run) runsOf(job).removeValue(run)
  }

  /** Runs remember their neighbours, as Jenkins never puts one between two others. */
  static void forgetNeighbours(job) {
    def remembers = LazyBuildMixIn.RunMixIn.declaredFields.any { it.name == 'previousBuildR' }
    for (run in ([job] + configurationsOf(job)).collectMany { runsOf(it).getLoadedBuilds().values().findAll() }) {
      change(run, [previousBuildInProgress: null])
      if (remembers) change(run.runMixIn, [previousBuildR: null, nextBuildR: null])
    }
  }
}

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

/** The runs of one copy. A note in a run's folder says `stub VERSION`, or `run MARKER` once it is known to be history. */
class JschedCopy extends JschedInside {
  /** A run has a number from here on until it can take its own. The scheduler knows this value too. */
  static final int PROVISIONAL = 2100000000
  static final int STUBS_KEPT = 100
  static final int UNKNOWN_AT_ONCE = 200

  def hook, job
  /** By number: the `notes` that were read, the `starts` that are announced, and the stubs that are `running`. The `next` number, and how many runs the discarder `keeps`. */
  Map memory

  static JschedCopy of(hook, job) {
    def fresh = [notes: new ConcurrentHashMap(), starts: new ConcurrentHashMap(), running: new ConcurrentHashMap(), next: 1]
    new JschedCopy(hook: hook, job: job, memory: hook.shared.histories.putIfAbsent(job.fullName, fresh) ?: fresh)
  }

  static Integer jobIdOf(job) { (job.description =~ /\[Managed by Jenkins Scheduler \w+, job (\d+),/)[-1][1] as Integer }

  static long buildIdIn(String note) {
    def id = note =~ /^(?:stub |run jsched-\w+-)(\d+)-/
    id.find() ? id.group(1) as long : Long.MAX_VALUE
  }

  boolean isAdopted() { job.description.contains('Adopted with its history. Its name: ') }

  File noteFile(int number) { new File(folderOf(job, number), 'jsched.txt') }

  String noteOf(int number) { noteFile(number).with { exists() ? text : null } }

  boolean isStub(int number) { noteOf(number)?.startsWith('stub') }

  boolean ranHere(int number) { folderOf(job, number).exists() && !isStub(number) }

  void note(int number, String text) { memory.notes[number] = noteFile(number).text = text }

  /** Highest first. */
  List<Integer> numbers() { (job.buildDir.list() ?: []).findAll { it.isInteger() }*.toInteger().findAll { it < PROVISIONAL }.sort().reverse() }

  /** It is there from before a trigger until its item leaves the queue. So after a restart it proves that the item never ran. */
  File ticketOf(String marker) { new File(job.rootDir, "jsched-tickets/${Util.getDigestOf(marker)}") }

  void announce(Map start) {
    def ticket = ticketOf(start.marker)
    ticket.parentFile.mkdirs()
    ticket.parentFile.listFiles().findAll { it.lastModified() < System.currentTimeMillis() - TimeUnit.DAYS.toMillis(7) }*.delete()
    ticket.text = ''
    memory.starts[start.number] = start
    reserve(start.number)
  }

  /** Keeps a build that someone starts by hand off the numbers up to this one. */
  void reserve(int number) {
    int own = job.nextBuildNumber < PROVISIONAL ? job.nextBuildNumber : (numbers()[0] ?: 0) + 1
    memory.next = [memory.next, own, number + 1].max()
    if (job.nextBuildNumber == memory.next) return
    change(job, [nextBuildNumber: memory.next])
    job.saveNextBuildNumber()
  }

  /** Sets the number of the run that Jenkins is about to make. Jenkins refuses one that is not above all that it has. */
  Map expect(String marker) {
    def start = memory.starts.values().find { it.marker == marker }
    reserve(0)
    int number = start ? start.number : memory.next
    memory.next = Math.max(memory.next, number + 1)
    // A Maven job never goes below the numbers of its modules.
    int highest = ([runsOf(job).maxNumberOnDisk()] + (job.hasProperty('modules') ? job.modules.collect { it.nextBuildNumber - 1 } : [])).max()
    change(job, [nextBuildNumber: number > highest ? number : Math.max(PROVISIONAL, highest + 1)])
    start ?: [number: number]
  }

  /** Nothing is in the run's folder yet. */
  void begin(run, Map start) {
    int number = start.number
    if (run.number != number) {
      Files.move(run.rootDir.toPath(), folderOf(job, number).toPath())
      runsOf(job).removeValue(run)
      // That has emptied the reference which the run keeps of itself, and `put` would use it again.
      change(run.runMixIn, [selfReference: null])
      run.number = number
      runsOf(job).put(number, run)
      forgetNeighbours(job)
    }
    memory.notes.remove(number)
    memory.starts.remove(number)
    reserve(number)
  }

  void drop(int number) {
    if (!isStub(number)) return
    locked { ([job] + configurationsOf(job)).each { unlist(it, number) } }
    endRunning(number, Result.NOT_BUILT)
    (configurationsOf(job) + [job]).each { Util.deleteRecursive(folderOf(it, number)) }
    memory.notes.remove(number)
  }

  void endRunning(int number, Result result) {
    def run = memory.running.remove(number)
    if (run) JschedMaker.markEnded(run, result)
  }

  void show(Map stub) {
    int number = stub.number
    boolean free
    locked {
      if (!(free = folderOf(job, number).mkdirs() || isStub(number))) return
      note(number, 'stub')
      memory.starts.remove(number)
      reserve(number)
    }
    if (!free) return
    def parts = stub.configurations.collectEntries { part -> [configurationsOf(job).find { it.name == part.name }, stub + part] }
    // A job that only holds stubs gets its configurations with its first build here.
    boolean whole = !parts.remove(null) || !job.description.contains(', version id 0. ')
    (parts + [(job): stub]).each { owner, details -> JschedMaker.write(owner, number, details) }
    locked {
      parts.keySet().each { enlist(it, number) }
      def run = runsOf(job).retrieve(folderOf(job, number))
      if (!stub.result) JschedMaker.markRunning(run)
      runsOf(job).put(number, run)
      endRunning(number, run.result ?: Result.NOT_BUILT)
      if (!stub.result) memory.running[number] = run
    }
    if (whole) note(number, "stub ${stub.version}${stub.result ? '' : ' running'}")
  }

  /** The disabled jobs beside the copy that have taken its runs. */
  List asideJobs() {
    def jobs = []
    while (job.parent.getItem(asideName(jobs.size()))) jobs << job.parent.getItem(asideName(jobs.size()))
    jobs
  }

  String asideName(int index) { "jsched-aside-${jobIdOf(job)}${index ? "-${index + 1}" : ''}" }

  /** Moves a run, under its number, to a job where it can't pass for history. */
  void setAside(int number, String marker) {
    def run = job.getBuildByNumber(number)
    if (!folderOf(job, number).exists() || isStub(number) || run?.logUpdated || (run ? hook.markerOf(run) : null) != marker) return
    def jobs = asideJobs()
    def aside = jobs.find { hook.isCopy(it) && it.getClass() == job.getClass() && !folderOf(it, number).exists() }
    if (!aside) {
      aside = job.configFile.file.withInputStream { job.parent.createProjectFromXML(asideName(jobs.size()), it) }
      aside.makeDisabled(true)
      def stamp = job.description.substring(job.description.lastIndexOf('[Managed by Jenkins Scheduler '))
      aside.description = "Runs of ${job.name} that are not its history. ${stamp.replaceFirst(/(Adopted with its history\. )?Its name: [\s\S]*/, '')}Its name: ${aside.fullName}]"
      aside.buildDiscarder = null
    }
    if (adopted && !marker) run?.keepLog(true)
    locked {
      for (owner in ([job] + configurationsOf(job)).findAll { folderOf(it, number).exists() }) {
        def twin = owner.is(job) ? aside : configurationsOf(aside).find { it.name == owner.name }
        def target = twin ? folderOf(twin, number) : new File(folderOf(aside, number), Util.rawEncode(owner.name))
        unlist(owner, number)
        target.parentFile.mkdirs()
        Files.move(folderOf(owner, number).toPath(), target.toPath())
        if (twin) enlist(twin, number)
      }
      memory.notes.remove(number)
    }
  }

  /** What is under a number. A stub has no version if Jenkins has lost it, or no longer shows it as running. */
  Map describe(int number, Map settle) {
    def words = memory.notes[number]?.tokenize()
    if (words?.first() == 'stub') {
      boolean intact = runsOf(job).runExists(number) && (words[2] == null || job.getBuildByNumber(number)?.building)
      noteFile(number).setLastModified(System.currentTimeMillis())
      return [number: number, kind: 'stub', version: words[1] ?: '', intact: intact]
    }
    if (words) return [number: number, kind: 'run', marker: words[1], state: 'settled']
    def run = job.getBuildByNumber(number)
    def marker = run ? hook.markerOf(run) : null
    if (run?.logUpdated) return [number: number, kind: 'run', marker: marker, state: 'running']
    if (!settle.containsKey(number as String) || settle[number as String] != marker) return [number: number, kind: 'run', marker: marker, state: 'ended']
    note(number, "run ${marker ?: ''}")
    describe(number, settle)
  }

  /** Beyond the newest, a stub stays while a build runs here that may have been shown it. */
  void prune(List numbers) {
    def old = numbers.findAll { memory.notes[it]?.startsWith('stub') }.drop(STUBS_KEPT)
    if (!old) return
    def runs = Jenkins.get().computers.collectMany { it.allExecutors*.currentExecutable }.findAll { it instanceof Run }
    long since = ([System.currentTimeMillis()] + runs*.startTimeInMillis).min() - 600000
    old.findAll { noteFile(it).lastModified() < since && !memory.running[it] }.each { drop(it) }
  }

  /** Makes the changes, and then says what is under the `numbers`, with the stubs of running builds and, if asked, the runs without a note. */
  List update(Map input) {
    def dropped = input.clear ? numbers() : input.drop + (input.start ? [input.start.number] : []).findAll { isStub(it) }
    dropped.each { drop(it) }
    input.aside.each { setAside(it.number, it.marker) }
    input.stubs.each { show(it) }
    if (dropped || input.aside || input.stubs) {
      locked { forgetNeighbours(job) }
      def permalinks = RunListener.all().get(PeepholePermalink.RunListenerImpl)
      input.stubs.reverse().findResults { job.getBuildByNumber(it.number) }.each { permalinks.onCompleted(it, TaskListener.NULL) }
    }
    List numbers
    Map starts
    locked {
      if (input.start) announce(input.start)
      numbers = this.numbers()
      starts = new HashMap(memory.starts)
    }
    memory.notes.keySet().retainAll(numbers as Set)
    def asked = input.numbers as Set
    def unread = numbers.findAll { !memory.notes.containsKey(it) && (it in asked || !adopted || it > input.lastOfSource) }
    unread.each { number -> noteOf(number)?.with { memory.notes[number] = it } }
    def unknown = input.vet ? unread.findAll { !memory.notes.containsKey(it) }.take(UNKNOWN_AT_ONCE) as Set : []
    if (input.lastTrialId) unknown += memory.notes.findAll { buildIdIn(it.value) <= input.lastTrialId }.keySet()
    def found = numbers.findAll { it in asked || it in unknown || memory.notes[it]?.endsWith(' running') }.collect { describe(it, input.settle) }
    prune(numbers)
    found + starts.values().findAll { it.number in asked && !(it.number in numbers) }.collect { [number: it.number, kind: 'run', marker: it.marker, state: 'announced'] }
  }
}

class JschedNumbers extends QueueListener {
  def hook

  void onLeft(Queue.LeftItem item) {
    hook.guarded('numbering a run') {
      if (!(item.task instanceof Job) || !hook.isCopy(item.task)) return
      def (copy, marker) = [JschedCopy.of(hook, item.task), hook.markerOf(item)]
      if (marker) copy.ticketOf(marker).delete()
      if (!item.cancelled) hook.shared.births[item.id] = copy.expect(marker)
    }
  }
}

class JschedBirths extends RunListener<Run> {
  def hook

  JschedBirths() { super(Run) }

  /** A run that can't have its history must not go on without it. */
  void onInitialize(Run run) {
    Map start = hook.shared.births.remove(run.queueId)
    def job = JschedInside.rootJobOf(run)
    def work = start ? { begin(run, start) } : !job.is(run.parent) && hook.isCopy(job) ? { beginPart(run) } : null
    if (work && !hook.guarded('giving a run its history', work)) Executor.currentExecutor().interrupt(Result.FAILURE)
  }

  boolean begin(Run run, Map start) {
    JschedInside.locked { JschedCopy.of(hook, run.parent).begin(run, start) }
    if (!start.marker) return true
    def given = run.getAction(ParametersAction)
    withholdCredentials(run)
    // Scripts see the first such action, and the scheduler finds its marker in the second.
    def causes = new CauseAction(start.causes.collect { JschedMaker.causeOf(it) })
    run.getActions().add(0, causes)
    causes.onAttached(run)
    run.addAction(JschedMaker.parametersOf(start.links.findAll { !given?.getParameter(it.key) }, JschedMaker.ADDED))
    true
  }

  /** The run of a matrix's configuration or of a Maven module has its build's parameters, and counts as caused by the same user. */
  boolean beginPart(AbstractBuild run) {
    if (!run.rootBuild || hook.markerOf(run.rootBuild)) withholdCredentials(run)
    true
  }

  /** Jenkins looks a chosen credential up as the user of the cause, whose rights here are not those of our caller of that name. */
  static void withholdCredentials(Run run) {
    for (value in run.getAction(ParametersAction)?.parameters?.findAll { it.getClass().simpleName == 'CredentialsParameterValue' }) {
      def binder = JschedInside.typeOf('com.cloudbees.plugins.credentials.builds.CredentialsParameterBinder').getOrCreate(run)
      if (binder.forParameterName(value.name).defaultValue) continue
      binder.bindCredentialsParameter(null, value.getClass().newInstance(value.name, '', ''))
      run.addOrReplaceAction(binder)
    }
  }

  /** Later runs and stubs may fill the job's discarder, which would delete this run before the scheduler has read its result. */
  void onCompleted(Run run, TaskListener listener) {
    hook.guarded('keeping a run') {
      def rule = run.parent.buildDiscarder
      if (!hook.markerOf(run)) return
      // A script's own discarder is taken out of the copy before the next build.
      JschedCopy.of(hook, run.parent).memory.keeps = rule instanceof LogRotator ? rule.numToKeep : -1
      if (!rule || !run.nextBuild) return
      JschedInside.change(run, [isPendingDelete: true])
      jenkins.util.Timer.get().schedule({ JschedInside.change(run, [isPendingDelete: false]) } as Runnable, 10, TimeUnit.MINUTES)
    }
  }
}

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

/** Has the scheduler show what a script is about to read, if this controller lacks it. The script's thread waits meanwhile. */
class JschedReads extends JschedInside {
  def hook

  /** Gives the run that `find` looks for before this one. */
  def earlier(Run run, Closure find) {
    def (found, job) = [find(), run.parent]
    int number = run.number - 1
    while (number > (found?.number ?: 0) && runsOf(job).runExists(number)) number--
    if (number == (found?.number ?: 0) || !hook.isCopy(job) || isLastKept(run)) return found
    ask(run, 'earlier')
    find()
  }

  /** On one Jenkins, the job's discarder would have deleted the builds before this one. */
  boolean isLastKept(Run run) {
    def rule = run.parent.buildDiscarder
    if (!(rule instanceof LogRotator)) return false
    if (rule.daysToKeep >= 0 && run.timeInMillis < System.currentTimeMillis() - TimeUnit.DAYS.toMillis(rule.daysToKeep)) return true
    rule.numToKeep >= 0 && JschedCopy.of(hook, run.parent).numbers().count { it >= run.number } > rule.numToKeep
  }

  void complete(Run run, String what) {
    if (run.queueId != Run.QUEUE_ID_UNKNOWN || !hook.isCopy(run.parent)) return
    def lacks = { lacksFileIn(run.rootDir).with { exists() && what in text.tokenize() } }
    if (!lacks() && !JschedCopy.of(hook, run.parent).memory.running[run.number]) return
    // The stub may be written anew right after the reply.
    if (!(1..3).any { ask(run, what); !lacks() }) throw new AbortException("Jenkins Scheduler can't show the ${what} of ${run} here")
  }

  void ask(Run run, String what) {
    def owner = typeOf('org.jenkinsci.plugins.workflow.cps.CpsThread')?.current()?.execution?.owner
    if (owner && hook.markerOf(owner.executable))
      hook.shared.ask.call(owner.executable, owner.listener, 'history', [job: run.parent.fullName, number: run.number, what: what]) { state, value -> true }
  }
}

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
