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
      Map reply = replies.take()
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

  void ask(Run asker, TaskListener listener, String step, Map args, Closure isDone) {
    def question = open(asker, listener, step, args)
    try {
      question.await(isDone)
    } finally {
      question.close()
    }
  }

  /** Holds the request until the listing differs from the one that the scheduler has. */
  Map watch(Map input) {
    long now = System.nanoTime(), end = now + TimeUnit.MILLISECONDS.toNanos(Math.min(input.waitMs as long, 30000)), eagerUntil = now
    while (true) {
      int phase = changes.phase
      def runs = list(input.runs)
      String digest = Util.getDigestOf(JsonOutput.toJson(runs))
      if (digest != input.after || System.nanoTime() >= end) return [digest: digest, runs: runs]
      try {
        changes.awaitAdvanceInterruptibly(phase, System.nanoTime() < eagerUntil ? 25 : 1000, TimeUnit.MILLISECONDS)
        // A signal may come just before its change shows: a run that has ended holds its executor for a moment.
        eagerUntil = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(200)
      } catch (TimeoutException ignored) {
      }
    }
  }

  List<Map> list(List<Map> named) {
    def onExecutors = Jenkins.get().computers.collectMany { it.allExecutors }.findResults { runOn(it) }
    def refs = onExecutors.collect { [job: it.parent.fullName, number: it.number, marker: hook.markerOf(it)] }
    def waitingForUs = []
    def listed = (refs.findAll { it.marker } + named).unique { [it.marker, it.number] }.sort { "${it.marker} ${it.number}" }.collect { ref ->
      def run = hook.run(ref)
      Map state = run?.logUpdated ? stateOf(run) : [state: 'ended']
      if (state.idle && state.questions.any { it.waiting }) waitingForUs << run
      def questions = hook.guarded('describing questions') { withinLimit(state.questions?.collect { plain(it.describe()) } ?: []) }
      if (questions == null) (state, questions) = [[state: 'loading'], []]
      [job: ref.job, number: ref.number, marker: ref.marker, state: state.state, waits: state.idle ? placeOf(run) : null, questions: questions,
       jobProperties: run?.parent?.allProperties?.collect { it.getClass().name }]
    }
    lendExecutor(waitingForUs)
    listed
  }

  /** `idle` says that the run does nothing but wait, for us or for a person. */
  Map stateOf(Run run) {
    if (!run.respondsTo('getExecutionPromise')) {
      def questions = ofFreestyle.findAll { rootOf(it.asker) == run }
      def atWork = questions ? Jenkins.get().computers.collectMany { it.executors }.findAll { runOn(it) == run }*.currentExecutable : []
      return [state: 'running', questions: questions, idle: questions && questions*.asker.containsAll(atWork)]
    }
    // This question holds up the thread that would list the others.
    def blocking = ofFreestyle.findAll { it.asker == run && it.step == 'history' }
    if (blocking) return [state: 'loading', questions: blocking]
    // A Pipeline that has yet to resume shows no steps, and that must not pass for the end of its questions.
    def flow = run.execution
    if (!flow?.complete && !flow?.programPromise?.done) return [state: 'loading']
    List steps
    try {
      steps = flow.getCurrentExecutions(false).get(500, TimeUnit.MILLISECONDS)
    } catch (Exception ignored) {
      return [state: 'loading']
    }
    def questions = steps.findAll { it.respondsTo('describe') && it.respondsTo('take') }
    def waiting = questions.findAll { it.waiting } + steps.findAll { it.getClass().simpleName == 'InputStepExecution' }
    def working = (steps - waiting).findAll { !it.context.hasBody() && !(it.getClass().simpleName in HOLDERS) }
    [state: 'running', questions: questions.sort { it.askedAt } + ofFreestyle.findAll { it.asker == run }, idle: waiting && !working]
  }

  /** One run's arguments must not make the listing too large for all. Its last questions lose theirs, and so fail. */
  static List withinLimit(List<Map> questions) {
    long size = 0
    questions.collect { (size += JsonOutput.toJson(it.args).length()) > 4000000 ? it + [args: null] : it }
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
  def question(Run run, String id) { run?.logUpdated ? stateOf(run).questions?.find { it.id == id } : null }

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
