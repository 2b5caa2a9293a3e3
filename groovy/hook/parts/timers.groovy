// Refuses the timers and SCM polls of a job's copy, which would fire once on each controller.
import hudson.model.Action
import hudson.model.CauseAction
import hudson.model.Job
import hudson.model.Queue
import hudson.triggers.SCMTrigger
import hudson.triggers.TimerTrigger

class JschedTimers extends Queue.QueueDecisionHandler {
  def hook

  boolean shouldSchedule(Queue.Task task, List<Action> actions) {
    !hook.guarded('looking at a trigger') {
      def causes = actions.findAll { it instanceof CauseAction }.collectMany { it.causes }
      causes.any { it instanceof TimerTrigger.TimerTriggerCause || it instanceof SCMTrigger.SCMTriggerCause } &&
        task instanceof Job && hook.isCopy(task)
    }
  }
}

hook.displace(Queue.QueueDecisionHandler.all(), 'JschedTimers')
hook.add(Queue.QueueDecisionHandler.all(), new JschedTimers(hook: hook))
