-- Safe for older programs.

-- Why a pool last drained the pod's controller. The drain itself has only the words for people.
ALTER TABLE pods ADD drainCause VARCHAR(16) NULL;

UPDATE pods p JOIN controllers c ON c.pod = p.name SET p.drainCause = 'idle'
WHERE p.drainCause IS NULL AND LOCATE('"reason":"its pool has no need of it"', c.drain);
