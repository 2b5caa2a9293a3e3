-- Safe for older programs.

-- groupNames is a JSON list, by which the `submitter:` of an input step is judged.
ALTER TABLE tokens ADD groupNames TEXT NULL;

-- The onLoss of the tenant's new jobs that state none. Null leaves it to the way in which the job is made.
ALTER TABLE tenants ADD onLoss VARCHAR(16) NULL;

ALTER TABLE builds ADD keepForever BOOLEAN NOT NULL DEFAULT FALSE;
