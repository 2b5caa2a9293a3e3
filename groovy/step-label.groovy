// Reads the label that an item of the queue waits for. Jenkins' API doesn't have it.
answer([label: jenkins.model.Jenkins.get().queue.getItem(input.id as long)?.assignedLabel?.expression])
