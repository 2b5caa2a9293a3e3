// Registers this controller, and says when builds start and end. Nothing in Jenkins waits for the scheduler.
import groovy.json.JsonOutput
import groovy.json.JsonSlurperClassic
import hudson.model.LabelFinder
import hudson.model.Run
import hudson.model.TaskListener
import hudson.model.User
import hudson.model.listeners.ItemListener
import hudson.model.listeners.RunListener
import hudson.security.ACL
import hudson.security.HudsonPrivateSecurityRealm
import hudson.tools.ToolInstallation
import java.nio.file.Files
import java.util.concurrent.ArrayBlockingQueue
import java.util.concurrent.BlockingQueue
import java.util.concurrent.TimeUnit
import jenkins.model.Jenkins
import jenkins.security.ApiTokenProperty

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

  def hook

  Map find() {
    def homes = ToolInstallation.all().collectMany { type -> hook.guarded('reading tool installations') { type.installations*.home } ?: [] }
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

  String versionOf(List command) {
    hook.guarded("running ${command[0]}") {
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
  def hook
  Map settings
  volatile Map identity
  volatile boolean stopped

  Thread aside(String what, Closure work) {
    Thread.startDaemon("jsched: ${what}") {
      ACL.impersonate2(ACL.SYSTEM2)
      hook.guarded(what) {
        try {
          work()
        } catch (InterruptedException ignored) {
          // The part was stopped.
        }
      }
    }
  }

  void run() {
    def jenkins = Jenkins.get()
    while (!(jenkins.servletContext.getAttribute('app') instanceof Jenkins)) Thread.sleep(200)
    enrol(new JschedTools(hook: hook).find())
    while (!stopped) {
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
    for (long pause = 500; !identity && !stopped; pause = Math.min(pause * 2, 15000)) {
      try {
        def jenkins = Jenkins.get()
        def secrets = secrets()
        def ours = LabelFinder.all().findAll { it.getClass().name == 'JschedNodeLabels' }.collectMany { it.findLabels(jenkins) }
        def labels = (jenkins.assignedLabels - jenkins.selfLabel - ours)*.name
        def languages = tools.keySet().collectMany { JschedTools.LANGUAGES[it] ?: [] }
        def answer = post('enrol', [
          name: settings.JSCHED_CONTROLLER_NAME ?: InetAddress.localHost.hostName, url: address(),
          username: secrets.user, apiToken: secrets.token, key: secrets.key, session: Jenkins.SESSION_HASH,
          executors: jenkins.numExecutors, capabilities: [labels: labels, languages: languages, tools: tools],
          parts: hook.loader.report().subMap(hook.loader.hooks[hook.loader.INSTALLED].parts.keySet()),
        ])
        identity = [name: answer.name, key: secrets.key]
        hook.log.info("Jenkins Scheduler: registered as ${answer.name}. ${answer.note ?: ''}")
      } catch (Exception error) {
        if (told != "${error}") hook.log.warning("Jenkins Scheduler: not registered yet, and trying again: ${error}")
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
      hook.log.fine("Jenkins Scheduler: a push was lost: ${error}")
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

class JschedPushes extends RunListener<Run> {
  JschedLink link

  JschedPushes() { super(Run) }

  void onStarted(Run run, TaskListener listener) { link.news.offer('started') }

  void onFinalized(Run run) { link.news.offer(run) }
}

class JschedShutdown extends ItemListener {
  JschedLink link

  void onBeforeShutdown() { link.aside('announcing the shutdown') { link.push('stopping') }.join(1000) }
}

def settings = [:].withDefault { name -> (System.getProperty(name) ?: System.getenv(name) ?: hook.settings[name] ?: '').trim() }
if (!settings.JSCHED_URL || !(settings.JSCHED_ENROLMENT_TOKEN || settings.JSCHED_ENROLMENT_TOKEN_FILE))
  throw new IllegalStateException('set JSCHED_URL and JSCHED_ENROLMENT_TOKEN for this controller to register itself')

def link = new JschedLink(hook: hook, settings: settings)
hook.displace(RunListener.all(), 'JschedRuns')
hook.displace(ItemListener.all(), 'JschedShutdown')
hook.add(RunListener.all(), new JschedPushes(link: link))
hook.add(ItemListener.all(), new JschedShutdown(link: link))
def reporting = link.aside('reporting') { link.run() }
hook.onStop {
  link.stopped = true
  reporting.interrupt()
}
