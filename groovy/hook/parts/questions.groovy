// Shows the scheduler what its running builds ask, and takes its replies. It decides nothing, and needs no plugin.
import groovy.json.JsonOutput
import hudson.AbortException
import hudson.Util
import hudson.model.AbstractBuild
import hudson.model.Computer
import hudson.model.Executor
import hudson.model.Queue
import hudson.model.Run
import hudson.model.TaskListener
import hudson.model.listeners.RunListener
import hudson.model.queue.QueueListener
import hudson.util.Secret
import java.util.concurrent.CopyOnWriteArrayList
import java.util.concurrent.ExecutionException
import java.util.concurrent.Future
import java.util.concurrent.LinkedBlockingQueue
import java.util.concurrent.Phaser
import java.util.concurrent.TimeUnit
import java.util.concurrent.TimeoutException
import jenkins.model.Jenkins

/** A freestyle build's question. A Pipeline's is a `jsched.Question`, which has the same members. */
class JschedQuestion {
  final String id = UUID.randomUUID()
  final LinkedBlockingQueue<Map> replies = new LinkedBlockingQueue()
  final boolean waiting = true
  JschedQuestions questions
  Run asker
  TaskListener listener
  String step
  Map args
  volatile String told

  Map describe() { [id: id, step: step, args: args, told: told] }

  synchronized void take(Map reply) {
    if (reply.state == told) return
    told = reply.state
    replies.add(reply)
  }

  void await(Closure isDone) {
    while (true) {
      Map reply = replies.poll(1, TimeUnit.SECONDS)
      if (!reply) {
        if (questions.isAnswered(asker)) continue
        throw new AbortException('Jenkins Scheduler: its hook was unloaded while this step waited. Once "jsched controllers get NAME" shows all features, run this build again.')
      }
      if (reply.log) listener.logger.println(reply.log)
      if (reply.fail) throw new AbortException(reply.fail)
      if (isDone(reply.state, reply.value)) return
    }
  }

  void close() {
    questions.ofFreestyle.remove(this)
    questions.changes.arrive()
  }
}

class JschedQuestions {
  /** Steps that only hold other steps, though Jenkins says that they have no body. */
  static final HOLDERS = ['ParallelStepExecution', 'LoadStepExecution']
  /** The most arguments in one answer, in characters. */
  static final int MOST_ARGUMENTS = 4000000
  /** How long a listing waits for Pipelines that are busy. */
  static final long PATIENCE_MS = 500

  def hook
  /** Advances when a listing may have changed. */
  Phaser changes
  List<JschedQuestion> ofFreestyle

  /** A matrix's configuration asks as its matrix build. The caller must close the question. */
  JschedQuestion open(Run asker, TaskListener listener, String step, Map args) {
    if (!hook.markerOf(rootOf(asker))) throw new AbortException('Jenkins Scheduler did not start this build, so it has no part in the fleet. Start it there.')
    def question = new JschedQuestion(questions: this, asker: asker, listener: listener, step: step, args: args)
    ofFreestyle.add(question)
    changes.arrive()
    question
  }

  /** The lock waits for a hook that is being replaced. */
  boolean isAnswered(Run asker) {
    synchronized (hook.loader.running) {
      return hook.shared.open && hook.markerOf(rootOf(asker))
    }
  }

  void ask(Run asker, TaskListener listener, String step, Map args, Closure isDone) {
    def question = open(asker, listener, step, args)
    try {
      question.await(isDone)
    } finally {
      question.close()
    }
  }

  /** Holds the request until the listing differs from the one that the scheduler has. It knows the arguments of those that are `known`. */
  Map watch(Map input) {
    Set known = (input.known ?: []) as Set
    long now = System.nanoTime(), end = now + TimeUnit.MILLISECONDS.toNanos(Math.min(input.waitMs as long, 30000)), eagerUntil = now
    while (true) {
      int phase = changes.phase
      def runs = list(input.runs)
      def questions = runs.collectMany { it.questions }
      def args = questions.collectEntries { [it.id, it.remove('args')] }
      String digest = Util.getDigestOf(JsonOutput.toJson(runs))
      def unknown = questions.findAll { !known.contains(it.id) }
      addArguments(unknown, args)
      if (digest != input.after || unknown || System.nanoTime() >= end) return [digest: digest, runs: runs]
      try {
        changes.awaitAdvanceInterruptibly(phase, System.nanoTime() < eagerUntil ? 25 : 1000, TimeUnit.MILLISECONDS)
        // A signal may come just before its change shows: a run that has ended holds its executor for a moment.
        eagerUntil = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(200)
      } catch (TimeoutException ignored) {
      }
    }
  }

  /** What goes wrong with one run is that run's `problem`, and the others are still listed. */
  List<Map> list(List<Map> named) {
    def onExecutors = Jenkins.get().computers.collectMany { it.allExecutors }.findResults { runOn(it) }.findAll { hook.markerOf(it) } as Set
    def refs = onExecutors.collect { [job: it.parent.fullName, number: it.number, marker: hook.markerOf(it)] }
    // All are asked at once, so that many busy ones take no longer than one.
    def asked = onExecutors.collectEntries { run -> [run, hook.guarded('asking for steps') { stepsOf(run) }] }
    long deadline = System.currentTimeMillis() + PATIENCE_MS
    def waitingForUs = []
    def listed = (refs + named).unique { [it.marker, it.number] }.sort { "${it.marker} ${it.number}" }.collect { ref ->
      def unknown = [job: ref.job, number: ref.number, marker: ref.marker, state: 'loading', waits: null, questions: []]
      try {
        def run = hook.run(ref)
        if (!run?.logUpdated) return unknown + [state: 'ended']
        Map state = stateOf(run, asked[run] ?: stepsOf(run), deadline)
        if (!state || state.isPartial) return unknown + [questions: state?.questions*.describe() ?: []]
        awaitSaving(state.questions.findAll { it.hasProperty('saving') })
        // A step that is answered at once needs no other build to end, nor does a copy.
        if (state.idle && state.questions.any { it.waiting && it.told && it.step != 'copyArtifacts' }) waitingForUs << run
        return unknown + [state: 'running', waits: state.idle ? placeOf(run) : null, questions: state.questions*.describe(),
          jobProperties: run.parent.allProperties.collect { it.getClass().name }]
      } catch (TimeoutException ignored) {
        return unknown
      } catch (Throwable error) {
        return unknown + [problem: error.toString().take(300)]
      }
    }
    hook.guarded('lending an executor') { lendExecutor(waitingForUs) }
    listed
  }

  /** Null for a freestyle build, and for a Pipeline that has yet to begin or resume. */
  static Future<List> stepsOf(Run run) {
    def flow = run.respondsTo('getExecutionPromise') ? run.execution : null
    flow?.complete || flow?.programPromise?.done ? flow.getCurrentExecutions(false) : null
  }

  /** Null while its questions can't be known. `idle` says that the run does nothing but wait, for us or for a person. */
  Map stateOf(Run run, Future<List> asked, long deadline) {
    if (!run.respondsTo('getExecutionPromise')) {
      def questions = ofFreestyle.findAll { rootOf(it.asker) == run }
      def atWork = questions ? Jenkins.get().computers.collectMany { it.executors }.findAll { runOn(it) == run }*.currentExecutable : []
      return [questions: questions, idle: questions && questions*.asker.containsAll(atWork)]
    }
    // This question holds up the thread that would list the others.
    def blocking = ofFreestyle.findAll { it.asker == run && it.step == 'history' }
    if (blocking) return [questions: blocking, isPartial: true]
    List steps
    try {
      steps = asked?.get(Math.max(0, deadline - System.currentTimeMillis()), TimeUnit.MILLISECONDS)
    } catch (TimeoutException ignored) {
    }
    // A Pipeline that Jenkins has suspended for its shutdown shows no steps, and that must not pass for the end of its questions.
    if (steps == null || (!steps && !run.execution.complete && run.execution.programPromise?.get()?.runner?.isShutdown())) return null
    def questions = steps.findAll { it.respondsTo('describe') && it.respondsTo('take') }
    def waiting = questions.findAll { it.waiting } + steps.findAll { it.getClass().simpleName == 'InputStepExecution' }
    def working = (steps - waiting).findAll { !it.context.hasBody() && !(it.getClass().simpleName in HOLDERS) }
    [questions: questions.sort { it.askedAt } + ofFreestyle.findAll { it.asker == run }, idle: waiting && !working]
  }

  /** A Pipeline is saved before its question is listed. Otherwise a crash could make it ask again, under another id, what has been done already. */
  static void awaitSaving(List questions) {
    def fresh = questions.findAll { !it.saving }
    def saving = fresh ? fresh[0].context.saveState() : null
    fresh.each { it.saving = saving }
    try {
      questions.each { it.saving.get(PATIENCE_MS, TimeUnit.MILLISECONDS) }
    } catch (ExecutionException ignored) {
      // Jenkins fails a Pipeline that it can't save.
    }
  }

  /** The questions that don't fit get theirs in a later answer. Those that can't travel at all get null, which fails their step. */
  void addArguments(List<Map> questions, Map argsById) {
    long total = 0
    for (question in questions) {
      def (args, json) = hook.guarded("reading a step's arguments") {
        def given = plain(argsById[question.id])
        [given, JsonOutput.toJson(given)]
      } ?: [null, '']
      // The scheduler limits an answer's values too.
      long size = json.length() + 50L * json.findAll(/[,\[{]/).size()
      if (size <= MOST_ARGUMENTS && (total += size) > MOST_ARGUMENTS) return
      question.args = size <= MOST_ARGUMENTS ? args : null
    }
  }

  static String placeOf(Run run) {
    if (Jenkins.get().toComputer()?.executors?.any { runOn(it) == run }) return 'inside'
    Jenkins.get().queue.items.any { it.task.ownerExecutable == run } ? null : 'outside'
  }

  static Run runOn(Executor executor) {
    def work = executor.currentExecutable
    def run = work instanceof Run ? work : work?.parentExecutable
    run instanceof Run ? rootOf(run) : null
  }

  static Run rootOf(Run run) { (run instanceof AbstractBuild ? run.rootBuild : null) ?: run }

  static plain(value) {
    if (value instanceof Map) return value.collectEntries { key, inner -> [key, plain(inner)] }
    if (value instanceof Collection) return value.collect { plain(it) }
    value instanceof Secret ? value.plainText : value
  }

  /**
   * If every executor of the built-in node is held by a run that waits for us, what it waits for may need one of them.
   * Jenkins doesn't replace an executor beyond the node's number, so the one that is added here does one piece of work.
   */
  void lendExecutor(List<Run> waiting) {
    Jenkins jenkins = Jenkins.get()
    Computer computer = jenkins.toComputer()
    if (!computer || (!waiting && computer.executors.size() <= jenkins.numExecutors)) return
    Queue.withLock({
      def executors = computer.executors
      boolean isWanted = jenkins.queue.buildableItems.any { item ->
        def owner = item.task.ownerTask
        def job = owner.hasProperty('rootProject') ? owner.rootProject : owner
        job instanceof hudson.model.Job && hook.isCopy(job) && !jenkins.canTake(item)
      }
      if (isWanted && executors && executors.every { runOn(it) in waiting }) {
        def field = Computer.getDeclaredField('executors')
        field.accessible = true
        field.get(computer).add(new Executor(computer, executors*.number.max() + 1))
        jenkins.queue.scheduleMaintenance()
      } else if (!isWanted && executors.size() > jenkins.numExecutors) executors.find { it.idle }?.interrupt()
    } as Runnable)
  }

  /** Null unless it is open. */
  def question(Run run, String id) {
    run?.logUpdated ? stateOf(run, stepsOf(run), System.currentTimeMillis() + PATIENCE_MS)?.questions?.find { it.id == id } : null
  }

  Map reply(Map input) {
    def question = question(hook.run(input), input.id)
    question?.take(input.reply)
    changes.arrive()
    [taken: question != null]
  }
}

class JschedRunChanges extends RunListener<Run> {
  Phaser changes

  JschedRunChanges() { super(Run) }

  void onStarted(Run run, TaskListener listener) { changes.arrive() }

  void onFinalized(Run run) { changes.arrive() }
}

class JschedQueueChanges extends QueueListener {
  Phaser changes

  void onEnterBuildable(Queue.BuildableItem item) { changes.arrive() }
}

hook.shared.putIfAbsent('changes', new Phaser(1))
hook.shared.putIfAbsent('freestyleQuestions', new CopyOnWriteArrayList())
def questions = new JschedQuestions(hook: hook, changes: hook.shared.changes, ofFreestyle: hook.shared.freestyleQuestions)
hook.add(RunListener.all(), new JschedRunChanges(changes: questions.changes))
hook.add(QueueListener.all(), new JschedQueueChanges(changes: questions.changes))
hook.route('questions', questions.&watch)
hook.route('reply', questions.&reply)
hook.shared.ask = questions.&ask
hook.shared.question = questions.&question
hook.shared.open = questions.&open
hook.onStop { hook.shared.keySet().removeAll(['ask', 'open']) }
