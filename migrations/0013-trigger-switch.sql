-- Since when the job's timers, pushes and upstream jobs start builds. Null while they don't.
ALTER TABLE jobs ADD triggersSince DATETIME(3) NULL;
