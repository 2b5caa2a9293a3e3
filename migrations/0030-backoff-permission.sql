-- Safe for older programs.

-- The permission, such as Job/Build, that Jenkins named when it refused the request that caused the backoff.
ALTER TABLE holds ADD missingPermission TEXT NULL;
