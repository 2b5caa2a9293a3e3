-- Safe for older programs.

-- unreadable says that the controller of an open attempt answers polls, but not questions about its execution.
ALTER TABLE attempts ADD unreadable BOOLEAN NOT NULL DEFAULT FALSE;

UPDATE attempts SET unreadable = TRUE WHERE openOn > 0 AND reason LIKE 'its execution can''t be read%';
