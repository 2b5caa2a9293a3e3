jsched: true // Groovy takes a byte order mark for a part of the first word, which does no harm to this label.

// Does in the controller image what the setup wizard would. A realm or an authorization that someone chose stays.

import hudson.security.AuthorizationStrategy
import hudson.security.FullControlOnceLoggedInAuthorizationStrategy
import hudson.security.HudsonPrivateSecurityRealm
import hudson.security.SecurityRealm
import java.nio.file.Files
import java.nio.file.StandardCopyOption
import java.util.logging.Level
import java.util.logging.Logger
import jenkins.model.Jenkins

def log = Logger.getLogger('jsched')
def jenkins = Jenkins.get()

try {
  def executors = System.getenv('JENKINS_EXECUTORS')?.trim()
  if (executors && !(executors ==~ /[1-9]\d{0,2}/)) throw new IllegalArgumentException('JENKINS_EXECUTORS must be a whole number from 1 to 999')

  if (jenkins.securityRealm == SecurityRealm.NO_AUTHENTICATION) {
    def password = UUID.randomUUID().toString()
    def file = new File(jenkins.rootDir, 'secrets/admin-password').toPath()
    // A temporary file is its owner's alone.
    def draft = Files.createTempFile(Files.createDirectories(file.parent), 'admin', null)
    draft.toFile().text = "${password}\n"
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE)
    def realm = new HudsonPrivateSecurityRealm(false, false, null)
    realm.createAccount('admin', password)
    jenkins.securityRealm = realm
    log.info("Jenkins Scheduler: the password of the user admin is in ${file}")
  }
  if (jenkins.authorizationStrategy instanceof AuthorizationStrategy.Unsecured)
    jenkins.authorizationStrategy = new FullControlOnceLoggedInAuthorizationStrategy(allowAnonymousRead: false)

  if (executors) jenkins.numExecutors = executors as int
  def labels = System.getenv('JENKINS_LABELS')
  if (labels != null) jenkins.labelString = labels.tokenize(', \t\r\n').join(' ')
  jenkins.save()
} catch (Throwable error) {
  // Jenkins would log this and go on, open to anyone.
  log.log(Level.SEVERE, "Jenkins Scheduler: this controller can't be set up, and stops", error)
  Runtime.runtime.halt(1)
}
