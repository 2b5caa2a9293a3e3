// Loads an installation's hook into memory, in place of any other version of it.
import jenkins.model.Jenkins

// JSON's objects lose their order here, and a part may need one before it.
def sources = input.order.collectEntries { [it, input.sources[it]] }
def parts = Jsched.of(Jenkins.get()).load(input.installationId, input.version, sources)
answer([session: Jenkins.SESSION_HASH, parts: parts])
