// Answers an input step in the name of the scheduler's caller, with the rights of the scheduler's user.
import com.cloudbees.plugins.credentials.CredentialsParameterValue
import com.cloudbees.plugins.credentials.builds.CredentialsParameterBinder
import groovy.json.JsonOutput
import hudson.model.Failure
import hudson.model.Result
import hudson.model.User
import hudson.security.ACL
import java.lang.reflect.InvocationHandler
import java.lang.reflect.Proxy
import jenkins.model.Jenkins
import net.sf.json.JSONObject
import org.jenkinsci.plugins.workflow.steps.FlowInterruptedException
import org.jenkinsci.plugins.workflow.support.steps.input.InputAction
import org.jenkinsci.plugins.workflow.support.steps.input.Outcome
import org.jenkinsci.plugins.workflow.support.steps.input.Rejection
import org.kohsuke.stapler.Stapler
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken

/** The step reads its values from a request's form. */
def requestWith = { List parameter ->
  def request = Stapler.methods.any { it.name == 'getCurrentRequest2' } ? Stapler.currentRequest2 : Stapler.currentRequest
  def form = JSONObject.fromObject(JsonOutput.toJson([parameter: parameter]))
  def handler = { proxy, method, arguments -> method.name == 'getSubmittedForm' ? form : method.invoke(request, arguments) }
  Proxy.newProxyInstance(request.getClass().classLoader, request.getClass().interfaces, handler as InvocationHandler)
}

hook.route('gate') { Map input ->
  def run = hook.run(input)
  def step = run?.getAction(InputAction)?.getExecution(input.id)
  if (!step || step.settled) return [outcome: 'gone']
  try {
    input.proceed ? step.preSubmissionCheck() : step.preAbortCheck()
  } catch (Failure ignored) {
    return [outcome: step.settled ? 'gone' : 'refused']
  }
  if (!input.proceed) {
    // This is what `doAbort` does for the user who calls it.
    def rejection = new FlowInterruptedException(Result.ABORTED, new Rejection(User.getById(input.by, true)))
    step.@outcome = new Outcome(null, rejection)
    step.postSettlement()
    step.context.onFailure(rejection)
    return [outcome: 'taken']
  }
  Map values = step.parseValue(requestWith(input.parameter))
  // Jenkins would look a chosen credential up as the user of the run's cause, who only shares a name with our caller.
  def binder = CredentialsParameterBinder.getOrCreate(run)
  step.input.parameters.findAll { binder.forParameterName(it.name)?.defaultValue == false }
    .each { binder.bindCredentialsParameter(null, new CredentialsParameterValue(it.name, '', '')) }
  if (step.input.submitterParameter) values[step.input.submitterParameter] = input.by
  def asCaller = ACL.as2(new UsernamePasswordAuthenticationToken(input.by, '', Jenkins.authentication2.authorities))
  try {
    step.getClass().getMethod('proceed', Map).invoke(step, [values] as Object[])
  } finally {
    asCaller.close()
  }
  [outcome: 'taken']
}
