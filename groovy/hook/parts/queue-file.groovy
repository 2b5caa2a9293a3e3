// Keeps the scheduler's items out of queue.xml. After a crash Jenkins runs all that the file holds, though it may have run
// since, and executors take it before any script can stop them.
import com.thoughtworks.xstream.converters.Converter
import com.thoughtworks.xstream.converters.MarshallingContext
import com.thoughtworks.xstream.io.HierarchicalStreamWriter
import hudson.model.Cause
import hudson.model.Queue
import hudson.util.RobustCollectionConverter

class JschedQueueFile extends RobustCollectionConverter {
  def hook

  JschedQueueFile() { super(Queue.XSTREAM) }

  void marshal(Object items, HierarchicalStreamWriter writer, MarshallingContext context) {
    def others = items.findAll { item -> !hook.guarded('looking at a queue item') { isOurs(item) } }
    super.marshal(new ArrayList(others), writer, context)
  }

  /** A build that ours triggered may have been handed the marker as a parameter, and is not ours. */
  boolean isOurs(item) {
    item.causes.any { it instanceof Cause.RemoteCause && hook.isOurMarker(it.note) }
  }
}

// The class is not public in Jenkins 2.414. XStream would take a converter for a field that is gone without a word.
def field = Queue.classLoader.loadClass('hudson.model.Queue$State').getDeclaredField('items')
def before = Queue.XSTREAM.mapper.getLocalConverter(field.declaringClass, field.name)
Queue.XSTREAM.registerLocalConverter(field.declaringClass, field.name, new JschedQueueFile(hook: hook))
hook.onStop { Queue.XSTREAM.registerLocalConverter(field.declaringClass, field.name, (Converter) before) }
