package jsched

/**
 * Is saved with a Pipeline, among its scripts. Jenkins reads it back before the Pipeline goes on after a restart, which may be
 * long before the hook is loaded.
 */
class Resumption extends Script implements Serializable {
  private static final long serialVersionUID = 1

  private final String runId
  private final List<String> descriptorClasses

  Resumption(String runId, List<String> descriptorClasses) {
    this.runId = runId
    this.descriptorClasses = descriptorClasses
  }

  def run() {}

  private Object readResolve() {
    if (Interceptor.registered().any { !it.runId }) return this
    def descriptors = []
    for (String name : descriptorClasses) descriptors << Resumption.classLoader.loadClass(name).newInstance()
    new Interceptor(runId: runId, descriptors: descriptors).register()
    this
  }
}
