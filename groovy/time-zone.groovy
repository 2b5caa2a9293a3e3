// The zone in which this Jenkins reads its timers.
answer(TimeZone.getDefault().getID())
