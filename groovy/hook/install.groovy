jsched: true // Groovy takes a byte order mark for a part of the first word, which does no harm to this label.

// The hook of Jenkins Scheduler. Save it as $JENKINS_HOME/init.groovy.d/jsched.groovy; it needs no plugin.
// It registers this controller, says when builds start and end, and keeps the scheduler's builds from running twice.
// Nothing in Jenkins waits for the scheduler, and a part that fails is logged and left out.

import jenkins.model.Jenkins

// An environment variable or a system property of the same name wins over a value here.
def settings = [
  JSCHED_URL: '',
  JSCHED_ENROLMENT_TOKEN: '',
  JSCHED_ENROLMENT_TOKEN_FILE: '',
  JSCHED_CONTROLLER_NAME: '',
  JSCHED_CONTROLLER_URL: '',
  JSCHED_JENKINS_USER: '',
]

def parts = [:]

Jsched.of(Jenkins.get()).install(parts, settings)
