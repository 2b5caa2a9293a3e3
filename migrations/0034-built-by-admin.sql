-- Safe for older programs.

-- Whoever submitted the build may also save its job, and so may choose its credentials.
ALTER TABLE builds ADD byAdmin BOOLEAN NOT NULL DEFAULT FALSE;
