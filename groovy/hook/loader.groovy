// Starts and stops the hook's parts. Each is compiled apart, so one that lacks a plugin or a class fails alone.
import groovy.json.JsonOutput
import groovy.json.JsonSlurperClassic
import java.util.concurrent.ConcurrentHashMap
import java.util.logging.Level
import java.util.logging.Logger

/**
 * A hook is a set of parts. Its owner is the installation that loaded it, or INSTALLED for the one in init.groovy.d.
 * One part of each name runs: that of the hook which was loaded last, or else the installed one.
 */
class Jsched {
  static final String INSTALLED = ''
  static final Logger LOG = Logger.getLogger('jsched')

  // Loaders of other releases share these two, so they hold only maps, texts and closures.
  /** By owner: `version`, `loadedAt`, and `parts`, which has by name a closure that compiles the part. */
  Map hooks
  /** By name: the part's `compile`, and its `stop` or its `problem`. It is also the lock for every change. */
  Map running
  /** What parts leave for each other, and for those that replace them. */
  Map shared
  def jenkins
  Class routeClass

  static Jsched of(jenkins) {
    synchronized ('jsched.hook'.intern()) {
      def state = jenkins.servletContext.getAttribute('jsched.hook')
      if (!state) jenkins.servletContext.setAttribute('jsched.hook', state = [hooks: new ConcurrentHashMap(), running: [:]])
      if (state.shared == null) state.shared = new ConcurrentHashMap()
      return new Jsched(hooks: state.hooks, running: state.running, shared: state.shared, jenkins: jenkins)
    }
  }

  static String decode(String text) { URLDecoder.decode(text, 'UTF-8') }

  Map install(Map sources, Map settings) { load(INSTALLED, UUID.randomUUID().toString(), sources, settings) }

  /** If the owner has this version already, only the parts that failed are tried again. */
  Map load(String owner, String version, Map sources, Map settings = [:]) {
    synchronized (running) {
      if (hooks[owner]?.version != version) {
        def parts = sources.collectEntries { name, source -> [name, { -> compile(name, source, settings) }] }
        hooks[owner] = [version: version, parts: parts, loadedAt: System.nanoTime()]
      }
      return settle()
    }
  }

  Map unload(String owner) {
    synchronized (running) {
      hooks.remove(owner)
      return settle()
    }
  }

  /** By name, null for a part that runs, and otherwise why it doesn't. */
  Map report() {
    synchronized (running) {
      return running.collectEntries { name, part -> [name, part.problem] }
    }
  }

  Map settle() {
    def wanted = new LinkedHashMap(hooks[INSTALLED]?.parts ?: [:])
    hooks.findAll { it.key != INSTALLED }.values().sort { it.loadedAt }.each { wanted.putAll(it.parts) }
    running.keySet().findAll { !wanted.containsKey(it) }.each { running.remove(it).stop?.call() }
    wanted.each { name, compile ->
      def old = running[name]
      if (!old || old.problem || !old.compile.is(compile)) running[name] = replace(name, old, compile)
    }
    report()
  }

  /** The old part runs until the new one is compiled. */
  Map replace(String name, Map old, Closure compile) {
    Map part
    try {
      try {
        part = compile()
      } finally {
        old?.stop?.call()
      }
      part.start.call()
      return [compile: compile, stop: part.stop]
    } catch (Throwable error) {
      part?.stop?.call()
      String problem = error.toString().replaceFirst(/^\S*MultipleCompilationErrorsException: startup failed:/, '')
      problem = problem.readLines().findResult { it.trim() ?: null }
      if (problem != old?.problem) LOG.log(Level.WARNING, "Jenkins Scheduler: the hook's part ${name} is left out".toString(), error)
      return [compile: compile, problem: problem]
    }
  }

  Map compile(String name, String source, Map settings) {
    def hook = new JschedPart(loader: this, settings: settings)
    def script = new GroovyShell(jenkins.pluginManager.uberClassLoader, new Binding(hook: hook)).parse(source, "jsched_${name.replace('-', '_')}.groovy")
    [start: { -> script.run() }, stop: { -> hook.stop() }]
  }
}

/** What a part gets as `hook`. All that it changes in Jenkins goes through `add`, `displace` or `onStop`, so that it can be undone. */
class JschedPart {
  static final STAMP = ~/\[Managed by Jenkins Scheduler (\w+), [^\]]*? Its name: ([^\]]+)\]/

  Jsched loader
  /** What the file in init.groovy.d states. */
  Map settings
  final Logger log = Jsched.LOG
  final List<Closure> undoSteps = []

  void onStop(Closure undo) { undoSteps.add(0, undo) }

  void stop() {
    undoSteps.each { guarded('stopping a part', it) }
    undoSteps.clear()
  }

  void add(List extensions, Object extension) {
    extensions.add(extension)
    onStop { extensions.remove(extension) }
  }

  Map getShared() { loader.shared }

  /** Answers POST /jsched-NAME/, with JSON both ways. The work runs as the calling user. */
  void route(String name, Closure work) {
    serve(name) { request -> work(new JsonSlurperClassic().parseText(request.inputStream.getText('UTF-8'))) }
  }

  /** As `route`, with the JSON in the query, so that the body can be any bytes. */
  void upload(String name, Closure work) {
    serve(name) { request -> work(new JsonSlurperClassic().parseText(request.getParameter('input')), request.inputStream) }
  }

  /** The route's class is compiled when it is first needed, so that this file needs nothing of Jenkins. */
  void serve(String name, Closure work) {
    def type = loader.routeClass ?: (loader.routeClass = new GroovyClassLoader(loader.jenkins.pluginManager.uberClassLoader).parseClass('''
      import org.kohsuke.stapler.*
      class JschedRoute implements hudson.model.RootAction {
        String urlName, displayName, iconFileName
        private Closure work

        JschedRoute(String urlName, Closure work) { this.urlName = urlName; this.work = work }

        @org.kohsuke.stapler.interceptor.RequirePOST
        HttpResponse doIndex() { HttpResponses.text(work.call(Stapler.currentRequest)) }
      }''', 'JschedRoute.groovy'))
    add(loader.jenkins.actions, type.newInstance("jsched-${name}".toString(), { request -> JsonOutput.toJson(work(request)) }))
  }

  /** Our copy of that name, for a user who may configure it. */
  def job(String fullName) {
    def job = loader.jenkins.getItemByFullName(fullName)
    if (!job?.respondsTo('getBuildByNumber') || !isCopy(job)) return null
    job.checkPermission(job.CONFIGURE)
    job
  }

  /** A marker proves a run to be ours, even if its job has lost the stamp since it began. */
  def run(Map ref) {
    def job = loader.jenkins.getItemByFullName(ref.job)
    def run = job?.respondsTo('getBuildByNumber') && (ref.marker || isCopy(job)) ? job.getBuildByNumber(ref.number as int) : null
    if (!run || markerOf(run) != ref.marker) return null
    job.checkPermission(job.CONFIGURE)
    run
  }

  /** Null for a run that the scheduler did not trigger. */
  String markerOf(run) {
    // The part `history` puts the build's true causes in an action of their own, and `run.causes` has only those.
    def causes = run.getActions().findAll { it.getClass().name == 'hudson.model.CauseAction' }.collectMany { it.causes }
    causes.findResult { it.hasProperty('note') && isOurMarker(it.note) ? it.note : null }
  }

  /** Sets aside what a hook from before this loader added, which only its class name tells. */
  void displace(List extensions, String className) {
    extensions.findAll { it.getClass().name == className }.each { old ->
      extensions.remove(old)
      onStop { extensions.add(old) }
    }
  }

  /** Gives null if the work fails, so that Jenkins goes on as it would without the hook. */
  def guarded(String what, Closure work) {
    try {
      return work()
    } catch (Throwable error) {
      log.log(Level.WARNING, "Jenkins Scheduler: ${what} failed".toString(), error)
      return null
    }
  }

  /** "Copy from" copies the stamp too, but not the name in it. */
  boolean isCopy(item) {
    def stamp = STAMP.matcher(item.description ?: '')
    stamp.find() && stamp[-1][2].equalsIgnoreCase(item.fullName) && serves(stamp[-1][1])
  }

  boolean isOurMarker(String note) {
    def marker = (note ?: '') =~ /^jsched-(?:warm-up-)?(\w+)-/
    marker.find() && serves(marker.group(1))
  }

  /** An installed hook doesn't know its installation, and serves any. */
  boolean serves(String installationId) {
    loader.hooks.containsKey(installationId) || loader.hooks.containsKey(Jsched.INSTALLED)
  }
}
