import hudson.model.*
import hudson.model.Queue
import java.lang.reflect.Field
import jenkins.model.Jenkins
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
