jsched: true // Groovy takes a byte order mark for a part of the first word, which does no harm to this label.

// Installs the hook from the image's copy of groovy/hook. Its settings come from the environment.

import jenkins.model.Jenkins

def folder = new File(System.getenv('JSCHED_HOOK_FOLDER'))
def parts = new File(folder, 'parts').listFiles().sort().collectEntries { [it.name - '.groovy', it.getText('UTF-8')] }
def classes = new GroovyClassLoader(getClass().classLoader)
classes.parseClass(new File(folder, 'loader.groovy').getText('UTF-8'))
classes.loadClass('Jsched').of(Jenkins.get()).install(parts, [:])
