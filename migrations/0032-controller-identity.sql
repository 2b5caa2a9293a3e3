-- Safe for older programs.

-- Tells apart two Jenkins that have the same X-Jenkins-Session.
ALTER TABLE controllers ADD identity VARCHAR(100) NULL;
