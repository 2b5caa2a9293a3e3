// Unloads an installation's hook. The parts of an installed hook that it had replaced start again.
answer(Jsched.of(jenkins.model.Jenkins.get()).unload(input.installationId))
