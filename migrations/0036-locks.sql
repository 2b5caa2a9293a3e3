-- Safe for older programs.

-- The lockable resources that a tenant has defined. labels is a JSON list, and properties a JSON object.
CREATE TABLE IF NOT EXISTS resources (
  id INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  tenant VARCHAR(255) NOT NULL,
  name VARCHAR(255) NOT NULL,
  description VARCHAR(1000) NOT NULL,
  labels TEXT NOT NULL,
  properties MEDIUMTEXT NOT NULL,
  reservedBy VARCHAR(255) NULL,
  UNIQUE KEY by_name (tenant, name),
  FOREIGN KEY (tenant) REFERENCES tenants (name) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A lock step that waits or holds, or, without a questionId, an attempt that was placed with its job's resources.
CREATE TABLE IF NOT EXISTS lock_claims (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  tenant VARCHAR(255) NOT NULL,
  attemptId BIGINT NOT NULL,
  questionId BIGINT NULL,
  request MEDIUMTEXT NOT NULL,
  state VARCHAR(16) NOT NULL,
  silent BOOLEAN NOT NULL DEFAULT FALSE,
  failure TEXT NULL,
  createdAt DATETIME(3) NOT NULL,
  grantedAt DATETIME(3) NULL,
  UNIQUE KEY by_question (questionId),
  KEY by_tenant (tenant),
  KEY by_attempt (attemptId),
  FOREIGN KEY (attemptId) REFERENCES attempts (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- What is held. The primary key is why a lock never has two holders.
CREATE TABLE IF NOT EXISTS locks (
  tenant VARCHAR(255) NOT NULL,
  name VARCHAR(255) NOT NULL,
  claimId BIGINT NOT NULL,
  ordinal INT NOT NULL,
  PRIMARY KEY (tenant, name),
  KEY by_claim (claimId),
  FOREIGN KEY (claimId) REFERENCES lock_claims (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- JSON: after a restore, the locks that are held on the controller without a claim.
ALTER TABLE controllers ADD COLUMN forgottenLocks MEDIUMTEXT NULL;
