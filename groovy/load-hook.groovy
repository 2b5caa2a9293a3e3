// Loads an installation's hook into memory, in place of any other version of it.
import jenkins.model.Jenkins

def parts = Jsched.of(Jenkins.get()).load(input.installationId, input.version, input.sources)
answer([session: Jenkins.SESSION_HASH, parts: parts])
