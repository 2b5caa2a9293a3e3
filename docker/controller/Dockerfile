# A Jenkins that joins the fleet by itself. From the repository's root:
#   docker build -f docker/controller/Dockerfile -t jenkins-scheduler-controller .
ARG JENKINS_IMAGE=jenkins/jenkins:2.568.2-lts-jdk21
FROM ${JENKINS_IMAGE}

# The scheduler needs none. These are for jobs in folders, checkouts and Pipelines.
ARG PLUGINS="cloudbees-folder git workflow-aggregator"
RUN if [ -n "${PLUGINS}" ]; then jenkins-plugin-cli --plugins ${PLUGINS}; fi

# The entry point copies these into the home, and over an earlier image's because of ".override". They run in this order.
COPY --chmod=644 docker/controller/configure.groovy /usr/share/jenkins/ref/init.groovy.d/jsched-configure.groovy.override
COPY --chmod=644 docker/controller/hook.groovy /usr/share/jenkins/ref/init.groovy.d/jsched.groovy.override
COPY --chmod=755 groovy/hook /usr/share/jsched-hook

# Builds run on the controller itself, so the port for agents is closed.
ENV JENKINS_JAVA_OPTS=-Djenkins.install.runSetupWizard=false JENKINS_SLAVE_AGENT_PORT=-1 JENKINS_EXECUTORS=2 \
  JSCHED_HOOK_FOLDER=/usr/share/jsched-hook
# The base image's user "jenkins", by number, as Kubernetes can't tell by a name that it isn't root.
USER 1000:1000
HEALTHCHECK --interval=10s --start-period=120s CMD ["curl", "--fail", "--silent", "--output", "/dev/null", "http://127.0.0.1:8080/login"]
