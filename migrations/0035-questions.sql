-- Safe for older programs.

CREATE TABLE IF NOT EXISTS questions (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  buildId BIGINT NOT NULL,
  attemptId BIGINT NOT NULL,
  controllerId INT NOT NULL,
  executionNumber INT NOT NULL,
  step VARCHAR(64) NOT NULL,
  `key` VARCHAR(64) NOT NULL,
  open BOOLEAN NOT NULL,
  createdAt DATETIME(3) NOT NULL,
  UNIQUE KEY by_key (attemptId, `key`),
  KEY open_questions (open),
  FOREIGN KEY (attemptId) REFERENCES attempts (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS child_builds (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  parentId BIGINT NOT NULL,
  attemptId BIGINT NOT NULL,
  questionId BIGINT NOT NULL,
  childId BIGINT NOT NULL,
  jobId INT NOT NULL,
  request CHAR(32) CHARACTER SET ascii NULL,
  until VARCHAR(16) NOT NULL,
  stopsChild BOOLEAN NOT NULL,
  note TEXT NULL,
  UNIQUE KEY by_question (questionId),
  KEY by_parent (parentId, jobId),
  KEY to_stop (stopsChild),
  FOREIGN KEY (attemptId) REFERENCES attempts (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

ALTER TABLE attempts ADD idleExecutors INT NULL, ADD announcedNumber INT NULL;

-- The fact "hook" is read from the encrypted config.xml, as an instance starts.
UPDATE job_versions SET factsIncomplete = TRUE;
