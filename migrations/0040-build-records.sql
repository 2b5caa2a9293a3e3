-- Safe for older programs.

-- What later builds can see of a build. A row without a buildId is of the Jenkins that the job was cut over from.
CREATE TABLE IF NOT EXISTS build_records (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  jobId INT NOT NULL,
  buildId BIGINT NULL,
  number INT NULL,
  lastTrialId BIGINT NULL,
  adoptedBy VARCHAR(255) NULL,
  result VARCHAR(16) CHARACTER SET ascii NOT NULL,
  displayName TEXT NULL,
  details MEDIUMTEXT NULL,
  UNIQUE KEY by_build (buildId),
  KEY by_job (jobId, buildId, number)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
