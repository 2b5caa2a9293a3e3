// Turns string parameters of a finished run into passwords, which Jenkins stores encrypted and doesn't show.
def run = jenkins.model.Jenkins.get().getItemByFullName(input.job, hudson.model.Job).getBuildByNumber(input.number as int)
def action = run.getAction(hudson.model.ParametersAction)
def passwords = action.allParameters
  .findAll { it.name in input.names && it instanceof hudson.model.StringParameterValue }
  .collect { new hudson.model.PasswordParameterValue(it.name, it.value as String) }
run.addOrReplaceAction(action.createUpdated(passwords))
run.save()
answer(passwords.size())
