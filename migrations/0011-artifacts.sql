-- The request to copy an execution's artifacts, and what became of it: pending, copied, partial or failed.
-- round counts the times that it was asked for. total is NULL until the controller has listed the files.
-- expected says that there were some when the build ended.
-- blame says whether the store or the controller made the last try fail.
CREATE TABLE IF NOT EXISTS artifact_copies (
  attemptId BIGINT NOT NULL PRIMARY KEY,
  buildId BIGINT NOT NULL,
  controllerId INT NOT NULL,
  jobId INT NOT NULL,
  status VARCHAR(16) CHARACTER SET ascii NOT NULL,
  round INT NOT NULL DEFAULT 1,
  planned BOOLEAN NOT NULL DEFAULT FALSE,
  expected BOOLEAN NOT NULL DEFAULT FALSE,
  total INT NULL,
  tries INT NOT NULL DEFAULT 0,
  blame VARCHAR(16) CHARACTER SET ascii NULL,
  reason TEXT NULL,
  requestedAt DATETIME(3) NOT NULL,
  dueAt DATETIME(3) NULL,
  failingSince DATETIME(3) NULL,
  finishedAt DATETIME(3) NULL,
  KEY due (status, dueAt),
  KEY by_ending (status, finishedAt),
  KEY by_controller (controllerId, status, jobId)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- pathKey is a digest of path, which may be too long for a key and may end in a space.
-- size and sha256 are set once the store has held the whole file. received is the progress of one on its way.
CREATE TABLE IF NOT EXISTS artifact_files (
  attemptId BIGINT NOT NULL,
  pathKey CHAR(32) CHARACTER SET ascii NOT NULL,
  position INT NOT NULL,
  path MEDIUMTEXT NOT NULL,
  state VARCHAR(16) CHARACTER SET ascii NOT NULL,
  tries INT NOT NULL DEFAULT 0,
  received BIGINT NOT NULL DEFAULT 0,
  size BIGINT NULL,
  sha256 CHAR(64) CHARACTER SET ascii NULL,
  reason TEXT NULL,
  PRIMARY KEY (attemptId, pathKey)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
