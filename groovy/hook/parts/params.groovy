// Keeps the parameters that only the scheduler uses out of a script's `params`. They stay in its environment.
import hudson.ExtensionList
import org.jenkinsci.plugins.workflow.cps.CpsScript
import org.jenkinsci.plugins.workflow.cps.GlobalVariable
import org.jenkinsci.plugins.workflow.cps.ParamsVariable

class JschedParams extends ParamsVariable {
  def hook

  Object getValue(CpsScript script) {
    Map all = super.getValue(script)
    if (!hook.isCopy(script.$build().parent)) return all
    Map own = new HashMap(all)
    own.keySet().removeAll(all.keySet().findAll { it ==~ /JSCHED_(ATTEMPT|GIT_\w+)/ })
    Collections.unmodifiableMap(own)
  }
}

// A script may ask at any moment, so one of the two is always there.
def variables = ExtensionList.lookup(GlobalVariable)
hook.add(variables, new JschedParams(hook: hook))
hook.displace(variables, ParamsVariable.name)
