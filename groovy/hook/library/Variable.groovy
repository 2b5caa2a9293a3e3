package jsched

import org.jenkinsci.plugins.workflow.cps.CpsScript
import org.jenkinsci.plugins.workflow.cps.CpsThread
import org.jenkinsci.plugins.workflow.cps.EnvActionImpl
import org.jenkinsci.plugins.workflow.cps.GlobalVariable

/**
 * A variable of our library that, like a step, is only there to be called. A library's usual variable would hide a parameter of
 * its name, and would itself be lost after `build = build('x')`.
 */
class Variable extends GlobalVariable {
  final String name

  Variable(String name) { this.name = name }

  Object getValue(CpsScript script) {
    def execution = CpsThread.current().execution
    // Jenkins asks in the same way for a name that is read, and for one that is called.
    if (new Throwable().stackTrace.find { it.className == CpsScript.name }?.methodName == 'getProperty') {
      String value = EnvActionImpl.forRun(execution.owner.executable).getProperty(name)
      if (value != null) return value
      if (name != 'fleet') throw new MissingPropertyException(name, Binding)
    }
    execution.shell.classLoader.loadClass(name).newInstance()
  }
}
