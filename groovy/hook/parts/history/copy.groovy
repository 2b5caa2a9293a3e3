import hudson.Util
import hudson.model.*
import hudson.model.listeners.RunListener
import java.nio.file.Files
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.TimeUnit
import jenkins.model.Jenkins
import jenkins.model.PeepholePermalink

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
