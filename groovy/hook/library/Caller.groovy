package jsched

/** Runs one of our steps in a Pipeline. Jenkins warns unless the method that a script calls has the step's name. */
class Caller implements Serializable {
  private static final long serialVersionUID = 1

  private final steps
  private final String descriptorClass

  Caller(steps, String descriptorClass) {
    this.steps = steps
    this.descriptorClass = descriptorClass
  }

  def methodMissing(String name, arguments) {
    FleetStepDescriptor descriptor = Caller.classLoader.loadClass(descriptorClass).newInstance()
    // `steps` sets itself up at its first call. This one only describes a parameter, and runs nothing.
    steps.invokeMethod('string', [[name: '']] as Object[])
    steps.invokeStep(descriptor, name, arguments[0].collect { descriptor.prepare(it) } as Object[])
  }
}
