// Runs scripts one after another as Jenkins does, each with classes of its own, and prints what each printed. In place of
// Jenkins there is only as much of its model as the scripts read; test/jenkins shows that the real one agrees.
import groovy.json.JsonOutput
import groovy.json.JsonSlurperClassic

def classes = new GroovyClassLoader()
classes.parseClass('''package hudson
class Util {
  static String replaceMacro(String text, Map values) { text.replaceAll(/[$](\\w+)/) { all, name -> values[name] ?: all } }
  static void deleteRecursive(File file) { assert ['rm', '-r', file.path].execute().waitFor() == 0 }
}''')
classes.parseClass('''package hudson.model
interface TopLevelItem {}
class Queue { static void withLock(Runnable work) { work.run() } }
class Run {
  int number
  boolean logUpdated, keepLog
  File rootDir
  def workspace
  void delete() { hudson.Util.deleteRecursive(rootDir) }
}
class Job implements TopLevelItem {
  String name, description
  boolean inQueue, building
  List<Run> builds = []
  int lastSuccess
  File rootDir
  String getFullName() { name }
  Run getLastBuild() { builds.max { it.number } }
  Run getLastSuccessfulBuild() { getBuildByNumber(lastSuccess) }
  Run getBuildByNumber(int number) { builds.find { it.number == number } }
  void delete() { hudson.Util.deleteRecursive(rootDir) }
}
class AbstractProject extends Job { String customWorkspace }
''')
classes.parseClass('''package jenkins.model
class Leases { Map inUse }
class Attributes {
  Map all = [:]
  def getAttribute(String name) { all[name] }
  void setAttribute(String name, value) { all[name] = value }
}
class Jenkins {
  static final String SESSION_HASH = 'session'
  static Jenkins instance
  static Jenkins get() { instance }
  File rootDir
  List items, computers = [], listeners = []
  Map pluginManager
  Leases leases = new Leases()
  Attributes servletContext = new Attributes()
  def getRootPath() { [child: { String path -> [remote: rootDir.toPath().resolve(path).toString()] }] }
  def getWorkspaceFor(job) { [remote: new File(rootDir, "workspace/${job.name}").path] }
  def getItemByFullName(String name) { items.find { it.name == name } }
  def toComputer() { [workspaceList: leases] }
  List allItems(Class type) { items.findAll { type.isInstance(it) } }
}''')

def input = new JsonSlurperClassic().parse(new File(args[0]), 'UTF-8')
def make = { String name, Map fields -> classes.loadClass(name).newInstance(fields) }
def home = new File(input.home ?: '.')
def items = (input.jobs ?: []).collect { job ->
  def rootDir = new File(home, "jobs/${job.name}")
  def builds = (job.builds ?: []).collect { make('hudson.model.Run', it + [rootDir: new File(rootDir, "builds/${it.number}")]) }
  make('hudson.model.AbstractProject', job + [rootDir: rootDir, builds: builds])
}
def jenkins = make('jenkins.model.Jenkins', [rootDir: home, items: items, pluginManager: [uberClassLoader: classes]])
jenkins.leases.inUse = (input.leased ?: []).collectEntries { [new File(home, it).path, true] }
jenkins.instance = jenkins

println JsonOutput.toJson(input.scripts.collect { script ->
  def printed = new StringWriter()
  new GroovyShell(classes, new Binding(out: new PrintWriter(printed))).evaluate(script)
  printed.toString()
})
