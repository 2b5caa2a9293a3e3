-- Safe for older programs.

-- discardable says that the job's rule applies to the copy, and that the store may still hold files of it.
-- It is false for every copy made before this migration, so no rule ever deletes those.
ALTER TABLE artifact_copies
  ADD discardable BOOLEAN NOT NULL DEFAULT FALSE,
  ADD KEY by_rule (discardable, jobId, buildId);

-- The rule for discarding builds, as JSON, that a Pipeline of this version had after its last run.
-- firstAttemptId is of that run's build, and orders the runs by when they read their script.
CREATE TABLE IF NOT EXISTS learned_discard_rules (
  versionId INT NOT NULL PRIMARY KEY,
  rule TEXT NOT NULL,
  firstAttemptId BIGINT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A build whose execution may need Jenkins' "keep this build forever" set or cleared. mayClear is false while a flag
-- found there would be someone else's. dueAt is NULL while the row only waits for the build's artifacts to be copied.
CREATE TABLE IF NOT EXISTS keep_checks (
  buildId BIGINT NOT NULL PRIMARY KEY,
  round INT NOT NULL DEFAULT 1,
  mayClear BOOLEAN NOT NULL DEFAULT FALSE,
  dueAt DATETIME(3) NULL,
  refusal TEXT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- markerFile is the name of an empty file by which the installation's store is told from any other.
-- mismatch says which instance last found itself without that store, and mismatchAt when.
CREATE TABLE IF NOT EXISTS artifact_store (
  singleton TINYINT NOT NULL PRIMARY KEY,
  markerFile VARCHAR(64) CHARACTER SET ascii NOT NULL,
  mismatch TEXT NULL,
  mismatchAt DATETIME(3) NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
