// Parses scripts without looking up their classes. Prints Groovy's version, and the error of each that fails.
import groovy.json.JsonOutput
import groovy.json.JsonSlurperClassic
import org.codehaus.groovy.control.CompilationFailedException
import org.codehaus.groovy.control.CompilationUnit
import org.codehaus.groovy.control.Phases

def errors = [:]
new JsonSlurperClassic().parse(new File(args[0]), 'UTF-8').each { name, text ->
  def unit = new CompilationUnit()
  unit.addSource('script.groovy', text)
  try {
    unit.compile(Phases.CONVERSION)
  } catch (CompilationFailedException error) {
    errors[name] = error.message
  }
}
println JsonOutput.toJson([version: GroovySystem.version, errors: errors])
