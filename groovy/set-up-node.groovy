// Gives the built-in node the labels that the scheduler matches, and sends it those steps of our copies that ask for no label.
// Both are extensions in memory, so Jenkins' own settings stay as they are. Without `input.labels` they are only removed.
import hudson.ExtensionList
import hudson.model.Action
import hudson.model.InvisibleAction
import hudson.model.Job
import hudson.model.Label
import hudson.model.LabelFinder
import hudson.model.Node
import hudson.model.Queue
import hudson.model.TopLevelItem
import hudson.model.labels.LabelAssignmentAction
import hudson.model.labels.LabelAtom
import hudson.model.queue.SubTask
import jenkins.model.Jenkins
import jenkins.model.TransientActionFactory

class JschedNodeLabels extends LabelFinder {
  String installationId
  List<String> labels

  Collection<LabelAtom> findLabels(Node node) {
    if (!(node instanceof Jenkins)) return []
    def own = Label.parse(node.labelString)*.name
    (labels - own).collect { Jenkins.get().getLabelAtom(it) }
  }
}

class JschedOnBuiltIn extends InvisibleAction implements LabelAssignmentAction {
  Label getAssignedLabel(SubTask task) { Jenkins.get().selfLabel }
}

/** A transient action is never saved, so no file names a class that the next Jenkins process lacks. */
class JschedNodeChoice extends TransientActionFactory<Queue.Item> {
  String installationId

  Class<Queue.Item> type() { Queue.Item }

  Class<? extends Action> actionType() { JschedOnBuiltIn }

  Collection<? extends Action> createFor(Queue.Item item) {
    belongsOnBuiltIn(item.task.getAssignedLabel()) && isPartOfOurs(item.task) ? [new JschedOnBuiltIn()] : []
  }

  /** A `node` block or a matrix's configuration. "Copy from" copies the stamp too, but not the name in it. */
  boolean isPartOfOurs(Queue.Task task) {
    if (task instanceof TopLevelItem) return false
    def job = task instanceof Job ? task.parent : task.getOwnerTask()
    def text = job instanceof Job ? job.description?.toLowerCase(Locale.ROOT) : null
    text && text.contains("[managed by jenkins scheduler ${installationId},") && text.contains("its name: ${job.fullName.toLowerCase(Locale.ROOT)}]")
  }

  /** The node has only one of its two names, and the scheduler matches both. */
  boolean belongsOnBuiltIn(Label label) {
    if (label == null) return true
    def jenkins = Jenkins.get()
    label.nodes.empty && label.matches(jenkins.assignedLabels + ['built-in', 'master'].collect { jenkins.getLabelAtom(it) })
  }
}

def jenkins = Jenkins.get()
def replace = { Class point, Class type, Map fields ->
  def list = ExtensionList.lookup(point)
  // Each run of this script has classes of its own. The new one comes first, so that no step is left without.
  def earlier = list.findAll { it.class.name == type.name && it.installationId == input.installationId }
  if (input.labels != null) list.add(type.newInstance(fields + [installationId: input.installationId]))
  earlier.each { list.remove(it) }
}
synchronized (LabelFinder) {
  replace(LabelFinder, JschedNodeLabels, [labels: input.labels])
  replace(TransientActionFactory, JschedNodeChoice, [:])
}
// Each label remembers its nodes, so a step that already waits would go on waiting.
jenkins.trimLabels()
jenkins.queue.scheduleMaintenance()
answer(true)
