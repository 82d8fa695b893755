-- +goose Up
-- A project that follows GitHub, because it has imported or has linked an issue.
CREATE TABLE github_syncs (
    project_id BIGINT PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    imports    BIGINT NOT NULL, -- how many runs people have asked for
    nudges     BIGINT NOT NULL, -- and how many webhooks and links have
    served     BIGINT NOT NULL DEFAULT 0, -- the sum of both when the latest run began
    due_at     BIGINT NOT NULL DEFAULT 0,
    repo_id    BIGINT NOT NULL DEFAULT 0,
    private    BOOLEAN NOT NULL DEFAULT FALSE,
    progress   TEXT NOT NULL DEFAULT 'null'
);

-- Every issue of an imported repository, so that a crash in a comment costs no request for its issue.
CREATE TABLE github_listings (
    project_id BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    number     BIGINT NOT NULL,
    listing    TEXT NOT NULL,
    PRIMARY KEY (project_id, number)
);

-- What was read where. A row outlives its report, so that a deleted one stays deleted.
CREATE TABLE github_finds (
    project_id BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    issue_id   BIGINT NOT NULL REFERENCES issues ON DELETE CASCADE,
    comment_id BIGINT NOT NULL, -- 0 for the issue's body
    file       TEXT NOT NULL, -- a gist's or attachment's address, or empty for the text itself
    digest     TEXT NOT NULL,
    dumps      TEXT NOT NULL,
    report_id  TEXT COLLATE "C" NOT NULL,
    mention    BOOLEAN NOT NULL,
    failure    TEXT NOT NULL,
    found_at   BIGINT NOT NULL, -- 0 in a first import
    PRIMARY KEY (project_id, issue_id, comment_id, file)
);
CREATE INDEX github_finds_by_issue ON github_finds (issue_id);

-- When GitHub last confirmed an issue. 0 asks for a look in the next run.
CREATE TABLE github_checks (
    issue_id   BIGINT NOT NULL REFERENCES issues ON DELETE CASCADE,
    project_id BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    checked_at BIGINT NOT NULL,
    etag       TEXT NOT NULL,
    PRIMARY KEY (issue_id, project_id)
);

-- The closes that have been examined, so that each acts on a cluster once.
CREATE TABLE github_closes (
    issue_id    BIGINT NOT NULL REFERENCES issues ON DELETE CASCADE,
    cluster_id  BIGINT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    closed_at   BIGINT NOT NULL, -- 0 once the issue has been reopened
    fixed       BOOLEAN NOT NULL,
    commit_id   TEXT NOT NULL,
    examined_at BIGINT NOT NULL,
    PRIMARY KEY (issue_id, cluster_id)
);
CREATE INDEX github_closes_by_cluster ON github_closes (cluster_id);

CREATE TABLE github_ancestry (
    project_id BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    fix        TEXT NOT NULL,
    build      TEXT NOT NULL,
    has_fix    BOOLEAN NOT NULL,
    PRIMARY KEY (project_id, fix, build)
);

CREATE TABLE github_writing (
    project_id BIGINT PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    settings   TEXT NOT NULL
);

CREATE TABLE github_writes (
    project_id BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    issue_id   BIGINT NOT NULL REFERENCES issues ON DELETE CASCADE,
    name       TEXT COLLATE "C" NOT NULL, -- what was written, such as "comment"
    comment_id BIGINT NOT NULL,
    body       TEXT NOT NULL,
    written_at BIGINT NOT NULL, -- 0 while GitHub's answer is awaited
    PRIMARY KEY (project_id, issue_id, name)
);
CREATE INDEX github_writes_by_issue ON github_writes (issue_id);
