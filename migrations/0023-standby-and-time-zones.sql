-- Safe for older programs.

-- state is null unless the database stands by after a restore. The other installation was last seen at otherSeenAt.
-- serial numbers the signs of life that the leader leaves on the controllers, and only rises. The last was at signedAt.
-- place is a digest of the server and the database in which the leader ran.
-- Until plainMarkersUntil, a marker without a signature can show that the database is a copy: its original may still
-- run the version that made such markers.
CREATE TABLE IF NOT EXISTS standby (
  singleton TINYINT NOT NULL PRIMARY KEY,
  state VARCHAR(16) NULL,
  otherSeenAt DATETIME(3) NULL,
  otherSeenOn VARCHAR(255) NULL,
  serial BIGINT NOT NULL DEFAULT 0,
  signedAt DATETIME(3) NULL,
  place CHAR(64) NULL,
  plainMarkersUntil DATETIME(3) NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

INSERT IGNORE INTO standby (singleton, plainMarkersUntil)
  SELECT 1, IF(EXISTS (SELECT 1 FROM installation), UTC_TIMESTAMP(3) + INTERVAL 1 DAY, NULL);

-- The pods that have left their pools. No other pod is deleted.
CREATE TABLE IF NOT EXISTS retired_pods (
  name VARCHAR(64) NOT NULL PRIMARY KEY,
  retiredAt DATETIME(3) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The zone of timers that state none. Null stands for UTC. zoneSetting is the JSCHED_TIME_ZONE that was last taken up.
ALTER TABLE timer_progress ADD zone VARCHAR(64) NULL, ADD zoneSetting VARCHAR(64) NULL;

-- A job's own zone for such timers, as that of the Jenkins that it came from.
CREATE TABLE IF NOT EXISTS job_time_zones (
  jobId INT NOT NULL PRIMARY KEY,
  zone VARCHAR(64) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
