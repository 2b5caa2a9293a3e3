jsched: true // Groovy takes a byte order mark for a part of the first word, which does no harm to this label.

// The hook of Jenkins Scheduler. Save it as $JENKINS_HOME/init.groovy.d/jsched.groovy; it needs no plugin.
// It registers this controller, says when builds start and end, and keeps the scheduler's builds from running twice.
// Nothing in Jenkins waits for the scheduler, and a part that fails is logged and left out.

import groovy.json.JsonOutput
import groovy.json.JsonSlurperClassic
import hudson.model.*
import hudson.model.Queue
import hudson.model.listeners.ItemListener
import hudson.model.listeners.RunListener
import hudson.security.ACL
import hudson.security.HudsonPrivateSecurityRealm
import hudson.tools.ToolInstallation
import hudson.triggers.SCMTrigger
import hudson.triggers.TimerTrigger
import hudson.util.ProcessTree
import hudson.util.RobustCollectionConverter
import java.nio.file.Files
import java.util.concurrent.*
import java.util.logging.Level
import java.util.logging.Logger
import jenkins.model.Jenkins
import jenkins.security.ApiTokenProperty

// An environment variable or a system property of the same name wins over a value here.
def settings = [
  JSCHED_URL: '',
  JSCHED_ENROLMENT_TOKEN: '',
  JSCHED_ENROLMENT_TOKEN_FILE: '',
  JSCHED_CONTROLLER_NAME: '',
  JSCHED_CONTROLLER_URL: '',
  JSCHED_JENKINS_USER: '',
]

class Jsched {
  static final Logger LOG = Logger.getLogger('jsched')
  static final String MARKER = 'JSCHED_ATTEMPT'

  static String decode(String text) { URLDecoder.decode(text, 'UTF-8') }

  static guarded(String what, Closure work) {
    try {
      return work()
    } catch (Throwable error) {
      LOG.log(Level.WARNING, "Jenkins Scheduler: ${what} failed".toString(), error)
      return null
    }
  }

  static Thread aside(String what, Closure work) {
    Thread.startDaemon("jsched: ${what}") {
      ACL.impersonate2(ACL.SYSTEM2)
      guarded(what, work)
    }
  }

  /** "Copy from" copies the stamp too, but not the name in it. */
  static boolean isCopy(task) {
    def stamp = task instanceof AbstractItem ? task.description =~ /\[Managed by Jenkins Scheduler [^\]]*? Its name: ([^\]]+)\]/ : null
    stamp && stamp[-1][1].equalsIgnoreCase(task.fullName)
  }

  static String parameter(Actionable it, String name) {
    it.actions.findResult { action -> action instanceof ParametersAction ? action.getParameter(name)?.value : null }
  }

  /** A build that ours triggered may have been handed the marker too, and is not ours. */
  static boolean isOurs(Queue.Item item) {
    item.causes.any { it instanceof Cause.RemoteCause && it.note?.startsWith('jsched-') }
  }
}

/** What this machine has. */
class JschedTools {
  static final Map COMMANDS = [
    jdk: ['javac -version'], maven: ['mvn --version'], gradle: ['gradle --version'], ant: ['ant -version'],
    cmake: ['cmake --version'], blade: ['blade --version'], go: ['go version'], gcc: ['gcc -dumpfullversion -dumpversion'],
    python: ['python3 --version', 'python --version', 'python2 --version'], node: ['node --version'],
  ]
  static final Map LANGUAGES = [jdk: ['java'], go: ['go'], gcc: ['c', 'c++'], python: ['python'], node: ['javascript']]
  /** The version follows the tool's own name, or stands alone. Warnings around it may hold other numbers. */
  static final VERSION = ~/(?im)^(?:(?:javac|apache maven|gradle|apache ant\S*|cmake|blade|go|python)\s+(?:version\s+)?)?(?:go|v)?(\d{1,9}(?:\.\d{1,9})*)(?![\d:])/

  static Map find() {
    def homes = ToolInstallation.all().collectMany { type -> Jsched.guarded('reading tool installations') { type.installations*.home } ?: [] }
    homes += [System.getenv('JAVA_HOME')] + (new File('/usr/lib/jvm').listFiles() ?: [])*.path
    def bins = homes.findAll().collect { new File(it, 'bin') }
    def path = (System.getenv('PATH') ?: '').tokenize(File.pathSeparator).collect { new File(it) }
    COMMANDS.collectEntries { tool, commands ->
      def versions = commands.collectMany { command ->
        def words = command.tokenize()
        def programs = [path.findResult { programIn(it, words[0]) }] + bins.collect { programIn(it, words[0]) }
        programs.findAll().unique { it.canonicalPath }.collect { versionOf([it.path] + words.tail()) }
      }
      [tool, versions.findAll().unique().take(50)]
    }.findAll { it.value }
  }

  static File programIn(File folder, String name) {
    (File.separator == '/' ? [''] : ['.exe', '.cmd', '.bat']).collect { new File(folder, name + it) }.find { it.file && it.canExecute() }
  }

  static String versionOf(List command) {
    Jsched.guarded("running ${command[0]}") {
      def output = new ByteArrayOutputStream()
      def process = new hudson.Launcher.LocalLauncher(TaskListener.NULL).launch().cmds(command).stdout(output).quiet(true).start()
      if (process.joinWithTimeout(20, TimeUnit.SECONDS, TaskListener.NULL) != 0) return null
      def found = VERSION.matcher(output.toString())
      found.find() ? found.group(1) : null
    }
  }
}

/** All that is said to the scheduler, from a thread of its own. */
class JschedLink {
  final BlockingQueue news = new ArrayBlockingQueue(1000)
  Map settings
  volatile Map identity

  void run() {
    def jenkins = Jenkins.get()
    while (!(jenkins.servletContext.getAttribute('app') instanceof Jenkins)) Thread.sleep(200)
    enrol(JschedTools.find())
    while (true) {
      def batch = [news.take()]
      news.drainTo(batch)
      def ended = batch.findAll { it instanceof Run }
      // A run holds its executor for a moment after its end, and the scheduler would find it still there.
      for (int waits = 0; waits < 200 && ended.any { it.executor }; waits++) Thread.sleep(10)
      push(ended ? 'ended' : 'started')
    }
  }

  void enrol(Map tools) {
    String told
    for (long pause = 500; !identity; pause = Math.min(pause * 2, 15000)) {
      try {
        def jenkins = Jenkins.get()
        def secrets = secrets()
        def labels = (jenkins.assignedLabels - jenkins.selfLabel)*.name
        def languages = tools.keySet().collectMany { JschedTools.LANGUAGES[it] ?: [] }
        def answer = post('enrol', [
          name: settings.JSCHED_CONTROLLER_NAME ?: InetAddress.localHost.hostName, url: address(),
          username: secrets.user, apiToken: secrets.token, key: secrets.key, session: Jenkins.SESSION_HASH,
          executors: jenkins.numExecutors, capabilities: [labels: labels, languages: languages, tools: tools],
        ])
        identity = [name: answer.name, key: secrets.key]
        Jsched.LOG.info("Jenkins Scheduler: registered as ${answer.name}. ${answer.note ?: ''}")
      } catch (Exception error) {
        if (told != "${error}") Jsched.LOG.warning("Jenkins Scheduler: not registered yet, and trying again: ${error}")
        told = "${error}"
        Thread.sleep(pause)
      }
    }
  }

  /** The scheduler also polls, so one that is lost costs it a moment. */
  void push(String event) {
    try {
      if (identity) post('events', identity + [event: event, session: Jenkins.SESSION_HASH])
    } catch (Exception error) {
      Jsched.LOG.fine("Jenkins Scheduler: a push was lost: ${error}")
    }
  }

  Map post(String route, Map body) {
    def token = settings.JSCHED_ENROLMENT_TOKEN_FILE ? new File(settings.JSCHED_ENROLMENT_TOKEN_FILE).getText('UTF-8') : settings.JSCHED_ENROLMENT_TOKEN
    token = token.find(/jst_[\w-]+/) ?: token.find(/[!-~]+/)
    HttpURLConnection call = new URL("${settings.JSCHED_URL.replaceAll('/+$', '')}/api/v1/hook/${route}").openConnection()
    call.instanceFollowRedirects = false
    call.connectTimeout = 3000
    call.readTimeout = route == 'enrol' ? 60000 : 3000
    call.doOutput = true
    call.setRequestProperty('Authorization', "Bearer ${token}")
    call.setRequestProperty('Content-Type', 'application/json')
    call.outputStream.withWriter('UTF-8') { it << JsonOutput.toJson(body) }
    int status = call.responseCode
    String text = (status < 400 ? call.inputStream : call.errorStream)?.getText('UTF-8')
    def answer = text && call.contentType?.contains('json') ? new JsonSlurperClassic().parseText(text) : [:]
    if (status >= 300) throw new IOException("HTTP ${status} ${answer.detail ?: ''}")
    answer
  }

  /** Without a setting or a root URL, it is this machine's address on the way to the scheduler. */
  String address() {
    def jenkins = Jenkins.get()
    def known = settings.JSCHED_CONTROLLER_URL ?: jenkins.configuredRootUrl
    if (known) return known
    def scheduler = new URL(settings.JSCHED_URL)
    def host = new Socket().withCloseable {
      it.connect(new InetSocketAddress(scheduler.host, scheduler.port < 0 ? scheduler.defaultPort : scheduler.port), 3000)
      it.localAddress.hostAddress
    }
    def port = System.getProperty('sun.java.command', '').find(/--httpPort=(\d+)/) { it[1] } ?: '8080'
    new URI('http', null, host, port as int, jenkins.servletContext.contextPath, null, null).toString()
  }

  /** The user's API token, and the key by which the scheduler knows this controller again. Both are made once. */
  Properties secrets() {
    def file = new File(Jenkins.get().rootDir, 'secrets/jsched-hook.properties')
    def kept = new Properties()
    if (file.exists()) file.withReader('UTF-8') { kept.load(it) }
    def user = account(settings.JSCHED_JENKINS_USER ?: 'jsched')
    if (!user.getProperty(ApiTokenProperty)) user.addProperty(new ApiTokenProperty())
    def tokens = user.getProperty(ApiTokenProperty)
    if (kept.key && kept.user == user.id && tokens.matchesPassword(kept.token)) return kept
    kept.putAll([key: kept.key ?: randomText(), user: user.id, token: tokens.tokenStore.generateNewToken('Jenkins Scheduler').plainValue])
    user.save()
    file.parentFile.mkdirs()
    // A temporary file is its owner's alone.
    def draft = Files.createTempFile(file.parentFile.toPath(), 'jsched', null)
    draft.toFile().withWriter('UTF-8') { kept.store(it, null) }
    Files.move(draft, file.toPath(), java.nio.file.StandardCopyOption.ATOMIC_MOVE)
    kept
  }

  /** Jenkins answers 500 to the token of a user whom its realm doesn't know. */
  static User account(String name) {
    def realm = Jenkins.get().securityRealm
    if (realm instanceof HudsonPrivateSecurityRealm) {
      def user = User.getById(name, false)
      return user?.getProperty(HudsonPrivateSecurityRealm.Details) ? user : realm.createAccount(name, randomText())
    }
    try {
      if (realm != hudson.security.SecurityRealm.NO_AUTHENTICATION) realm.loadUserByUsername2(name)
    } catch (org.springframework.security.core.userdetails.UsernameNotFoundException error) {
      // Some realms can't look a user up, and say so with a subclass.
      if (!(error instanceof hudson.security.UserMayOrMayNotExistException2))
        throw new IOException("the security realm has no user ${name}; name one in JSCHED_JENKINS_USER")
    }
    User.getById(name, true)
  }

  static String randomText() { UUID.randomUUID().toString() + UUID.randomUUID() }
}

class JschedRuns extends RunListener<Run> {
  final JschedLink link

  JschedRuns(JschedLink link) {
    super(Run)
    this.link = link
  }

  void onStarted(Run run, TaskListener listener) { link.news.offer('started') }

  void onFinalized(Run run) {
    link.news.offer(run)
    if (run instanceof AbstractBuild && Jsched.parameter(run, Jsched.MARKER))
      Jsched.aside('ending what a build left running') { killLeftovers(run) }
  }

  /** As Jenkins does itself, but by the numbers that the build's processes were given. BUILD_ID=dontKillMe still spares one. */
  static void killLeftovers(AbstractBuild run) {
    def marks = run.characteristicEnvVars.collectEntries { name, value -> [name, Jsched.parameter(run, name) ?: value] }
    ProcessTree.get().killAll(marks + [(Jsched.MARKER): Jsched.parameter(run, Jsched.MARKER)])
  }
}

class JschedShutdown extends ItemListener {
  JschedLink link

  void onBeforeShutdown() { Jsched.aside('announcing the shutdown') { link.push('stopping') }.join(1000) }
}

/** A copy's timer would fire once on each controller. */
class JschedTimers extends Queue.QueueDecisionHandler {
  boolean shouldSchedule(Queue.Task task, List<Action> actions) {
    !Jsched.guarded('looking at a trigger') {
      def causes = actions.findAll { it instanceof CauseAction }.collectMany { it.causes }
      causes.any { it instanceof TimerTrigger.TimerTriggerCause || it instanceof SCMTrigger.SCMTriggerCause } && Jsched.isCopy(task)
    }
  }
}

/** After a crash Jenkins runs all that queue.xml holds, though it may have run since. Executors take it before any script can stop them. */
class JschedQueueFile extends RobustCollectionConverter {
  JschedQueueFile() { super(Queue.XSTREAM) }

  void marshal(Object items, com.thoughtworks.xstream.io.HierarchicalStreamWriter writer, com.thoughtworks.xstream.converters.MarshallingContext context) {
    super.marshal(new ArrayList(items.findAll { item -> !Jsched.guarded('looking at a queue item') { Jsched.isOurs(item) } }), writer, context)
  }
}

Jsched.guarded('guarding queue.xml') { Queue.XSTREAM.registerLocalConverter(Queue.State, 'items', new JschedQueueFile()) }
Jsched.guarded('guarding timers') { Queue.QueueDecisionHandler.all().add(new JschedTimers()) }
Jsched.guarded('starting') {
  def link = new JschedLink(settings: settings.collectEntries { name, value -> [name, (System.getProperty(name) ?: System.getenv(name) ?: value).trim()] })
  RunListener.all().add(new JschedRuns(link))
  ItemListener.all().add(new JschedShutdown(link: link))
  if (link.settings.JSCHED_URL && (link.settings.JSCHED_ENROLMENT_TOKEN || link.settings.JSCHED_ENROLMENT_TOKEN_FILE)) Jsched.aside('reporting') { link.run() }
  else Jsched.LOG.warning('Jenkins Scheduler: set JSCHED_URL and JSCHED_ENROLMENT_TOKEN for this controller to register itself')
}
