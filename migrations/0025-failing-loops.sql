-- Safe for older programs.

-- The background loops that keep failing. Each instance renews its own rows for as long as they hold.
CREATE TABLE IF NOT EXISTS failing_loops (
  name VARCHAR(100) NOT NULL,
  instance VARCHAR(255) NOT NULL,
  trouble TEXT NOT NULL,
  seenAt DATETIME(3) NOT NULL,
  PRIMARY KEY (name, instance)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
