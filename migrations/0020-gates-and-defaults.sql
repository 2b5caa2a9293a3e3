-- Safe for older programs.

-- groupNames is a JSON list, by which the `submitter:` of an input step is judged.
ALTER TABLE tokens ADD groupNames TEXT NULL;

-- The onLoss of the tenant's new jobs that state none. Null leaves it to the way in which the job is made.
ALTER TABLE tenants ADD onLoss VARCHAR(16) NULL;

ALTER TABLE builds ADD keepForever BOOLEAN NOT NULL DEFAULT FALSE;

-- JSON: the values of parameters that the caller left out, where the job version alone doesn't tell them.
ALTER TABLE builds ADD defaults MEDIUMTEXT NULL;

-- takenBack says that we, and no person, cancel its queue item. branch is the one that commitId was the head of.
ALTER TABLE attempts
  ADD takenBack BOOLEAN NOT NULL DEFAULT FALSE,
  ADD branch TEXT NULL;

UPDATE attempts SET takenBack = TRUE WHERE openOn > 0 AND reason = 'it is being taken back from Jenkins'' own queue';

-- Each pause at an input step that a caller has seen. name is the id that callers use, and is unique in its build.
-- An answer is stored before it is sent, so that only one is.
CREATE TABLE IF NOT EXISTS build_inputs (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  buildId BIGINT NOT NULL,
  attemptId BIGINT NOT NULL,
  pauseKey CHAR(32) CHARACTER SET ascii NOT NULL,
  name TEXT NOT NULL,
  message TEXT NOT NULL,
  answer VARCHAR(16) NULL,
  answeredBy VARCHAR(600) NULL,
  answeredAt DATETIME(3) NULL,
  UNIQUE KEY by_pause (attemptId, pauseKey),
  KEY by_build (buildId),
  FOREIGN KEY (attemptId) REFERENCES attempts (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
