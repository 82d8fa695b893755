-- Times are Unix milliseconds, 0 for never. Lists are JSON text.

-- +goose Up
CREATE TABLE projects (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    name            TEXT NOT NULL,
    public          BOOLEAN NOT NULL,
    modules         TEXT NOT NULL DEFAULT 'null',
    guessed_modules TEXT NOT NULL DEFAULT 'null',
    helpers         TEXT NOT NULL DEFAULT 'null',
    default_branch  TEXT NOT NULL DEFAULT '',
    created_at      BIGINT NOT NULL
);

-- Every name that a project has had, in lower case, so that old URLs keep working.
CREATE TABLE project_names (
    name       TEXT PRIMARY KEY,
    project_id BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE tokens (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    name       TEXT NOT NULL,
    hash       TEXT NOT NULL UNIQUE,
    created_at BIGINT NOT NULL
);

CREATE TABLE sessions (
    hash       TEXT PRIMARY KEY,
    login      TEXT NOT NULL,
    admin      BOOLEAN NOT NULL,
    sealed     BLOB,
    expires_at BIGINT NOT NULL
) WITHOUT ROWID;

CREATE TABLE issues (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    repo_key     TEXT NOT NULL,
    repo         TEXT NOT NULL,
    number       BIGINT NOT NULL,
    url          TEXT NOT NULL,
    title        TEXT NOT NULL,
    state        TEXT NOT NULL,
    state_reason TEXT NOT NULL,
    pull         BOOLEAN NOT NULL,
    locked       BOOLEAN NOT NULL,
    private      BOOLEAN NOT NULL,
    created_at   BIGINT NOT NULL,
    updated_at   BIGINT NOT NULL,
    closed_at    BIGINT NOT NULL,
    UNIQUE (repo_key, number)
);
CREATE INDEX issues_by_number ON issues (number);

CREATE TABLE clusters (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id    BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    title         TEXT NOT NULL,
    renamed       BOOLEAN NOT NULL DEFAULT FALSE,
    kind          TEXT NOT NULL,
    message       TEXT NOT NULL,
    site          TEXT NOT NULL,
    status        TEXT NOT NULL,
    flag          TEXT NOT NULL DEFAULT '',
    fixed_in      TEXT NOT NULL DEFAULT 'null',
    fix_commit    TEXT NOT NULL DEFAULT '',
    resolved_at   BIGINT NOT NULL DEFAULT 0,
    merged_into   BIGINT,
    count         BIGINT NOT NULL DEFAULT 0,
    first_seen    BIGINT NOT NULL DEFAULT 0,
    last_seen     BIGINT NOT NULL DEFAULT 0,
    versions      TEXT NOT NULL DEFAULT 'null',
    only_branch   TEXT NOT NULL DEFAULT '',
    fault_address TEXT NOT NULL DEFAULT ''
);
CREATE INDEX clusters_by_last_seen ON clusters (project_id, last_seen, id);
CREATE INDEX clusters_by_status ON clusters (project_id, status, last_seen, id);
CREATE INDEX clusters_by_first_seen ON clusters (project_id, first_seen, id);
CREATE INDEX clusters_by_count ON clusters (project_id, count, id);
CREATE INDEX clusters_flagged ON clusters (project_id, last_seen, id) WHERE flag <> '';
CREATE INDEX clusters_fixed_by_commit ON clusters (project_id) WHERE status = 'resolved' AND fix_commit <> '';
CREATE INDEX clusters_merged ON clusters (merged_into) WHERE merged_into IS NOT NULL;

CREATE TABLE signatures (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id    BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    signature     TEXT NOT NULL,
    cluster_id    BIGINT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    represents    BOOLEAN NOT NULL,
    pinned        BOOLEAN NOT NULL, -- a maintainer put it there, so regrouping leaves it
    retired       BOOLEAN NOT NULL, -- regrouping gave its crashes another signature
    reason        TEXT NOT NULL,
    sample_report TEXT NOT NULL,
    sample_index  BIGINT NOT NULL,
    fingerprint   TEXT NOT NULL,
    frames        TEXT NOT NULL,
    UNIQUE (project_id, signature)
);
CREATE INDEX signatures_by_cluster ON signatures (cluster_id, id);
CREATE INDEX signatures_by_sample ON signatures (sample_report);

-- The inverted index over representatives. Scope is the project's id, or 0 for
-- the keys that match across projects.
CREATE TABLE signature_keys (
    scope        BIGINT NOT NULL,
    key          BIGINT NOT NULL,
    signature_id BIGINT NOT NULL REFERENCES signatures ON DELETE CASCADE,
    PRIMARY KEY (scope, key, signature_id)
) WITHOUT ROWID;
CREATE INDEX signature_keys_by_signature ON signature_keys (signature_id);

CREATE TABLE reports (
    id              TEXT PRIMARY KEY,
    project_id      BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    created_at      BIGINT NOT NULL,
    version         TEXT NOT NULL,
    commit_id       TEXT NOT NULL,
    branch          TEXT NOT NULL,
    url             TEXT NOT NULL,
    trusted         BOOLEAN NOT NULL,
    idempotency_key TEXT,
    issue_id        BIGINT REFERENCES issues,
    mention         BOOLEAN NOT NULL,
    redacted        TEXT NOT NULL,
    warnings        TEXT NOT NULL,
    text            BLOB -- zstd; NULL once retention has dropped it
);
CREATE INDEX reports_by_project ON reports (project_id, id);
CREATE UNIQUE INDEX reports_by_key ON reports (project_id, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX reports_by_issue ON reports (issue_id) WHERE issue_id IS NOT NULL;

CREATE TABLE crashes (
    report_id   TEXT NOT NULL REFERENCES reports ON DELETE CASCADE,
    position    BIGINT NOT NULL,
    cluster_id  BIGINT, -- NULL for an incomplete crash
    pinned      BOOLEAN NOT NULL, -- it stays put wherever its signature goes
    signature   TEXT NOT NULL,
    kind        TEXT NOT NULL,
    message     TEXT NOT NULL,
    site_func   TEXT NOT NULL,
    site_file   TEXT NOT NULL,
    site_line   BIGINT NOT NULL,
    test        TEXT NOT NULL,
    version     TEXT NOT NULL,
    side_branch TEXT NOT NULL,
    goroutines  BIGINT NOT NULL,
    truncated   BOOLEAN NOT NULL,
    created_at  BIGINT NOT NULL,
    verdict     TEXT NOT NULL,
    answer      TEXT NOT NULL,
    PRIMARY KEY (report_id, position)
);
CREATE INDEX crashes_by_cluster ON crashes (cluster_id, created_at, report_id, position);

-- The next four tables summarise crashes, so that no page has to count them.
CREATE TABLE cluster_days (
    cluster_id BIGINT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    day        BIGINT NOT NULL,
    count      BIGINT NOT NULL,
    PRIMARY KEY (cluster_id, day)
) WITHOUT ROWID;

CREATE TABLE cluster_tallies (
    cluster_id BIGINT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    version    TEXT NOT NULL,
    signature  TEXT NOT NULL,
    site_line  BIGINT NOT NULL,
    count      BIGINT NOT NULL,
    PRIMARY KEY (cluster_id, version, signature, site_line)
) WITHOUT ROWID;

CREATE TABLE cluster_facts (
    cluster_id BIGINT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    field      TEXT NOT NULL,
    value      TEXT NOT NULL,
    PRIMARY KEY (cluster_id, field, value)
) WITHOUT ROWID;

CREATE TABLE cluster_words (
    cluster_id BIGINT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    word       TEXT NOT NULL,
    project_id BIGINT NOT NULL,
    PRIMARY KEY (cluster_id, word)
) WITHOUT ROWID;
CREATE INDEX cluster_words_by_word ON cluster_words (project_id, word, cluster_id);

CREATE TABLE neighbours (
    cluster_id BIGINT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    other_id   BIGINT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    score      BIGINT NOT NULL, -- in thousandths
    reason     TEXT NOT NULL,
    different  BOOLEAN NOT NULL, -- a maintainer said so
    PRIMARY KEY (cluster_id, other_id)
) WITHOUT ROWID;
CREATE INDEX neighbours_by_score ON neighbours (cluster_id, score, other_id);
CREATE INDEX neighbours_by_other ON neighbours (other_id);

CREATE TABLE links (
    cluster_id BIGINT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    issue_id   BIGINT NOT NULL REFERENCES issues ON DELETE CASCADE,
    -- manual: a maintainer's. body, mention: follows the issue's reports.
    -- removed: unlinked by a maintainer, so an import must not bring it back.
    kind       TEXT NOT NULL,
    PRIMARY KEY (cluster_id, issue_id)
) WITHOUT ROWID;
CREATE INDEX links_by_issue ON links (issue_id);

CREATE TABLE events (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    cluster_id BIGINT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    created_at BIGINT NOT NULL,
    actor      TEXT NOT NULL,
    action     TEXT NOT NULL,
    detail     TEXT NOT NULL,
    other_id   BIGINT NOT NULL,
    news       BOOLEAN NOT NULL, -- worth an alert and a feed entry
    undo       TEXT NOT NULL
);
CREATE INDEX events_by_cluster ON events (cluster_id, id);
CREATE INDEX events_news ON events (project_id, id) WHERE news;

CREATE TABLE alerts (
    project_id    BIGINT PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    url           TEXT NOT NULL,
    secret        TEXT NOT NULL,
    last_event_id BIGINT NOT NULL, -- the news up to here has been delivered
    last_error    TEXT NOT NULL
);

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
) WITHOUT ROWID;

-- What was read where. A row outlives its report, so that a deleted one stays deleted.
CREATE TABLE github_finds (
    project_id BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    issue_id   BIGINT NOT NULL REFERENCES issues ON DELETE CASCADE,
    comment_id BIGINT NOT NULL, -- 0 for the issue's body
    file       TEXT NOT NULL, -- a gist's or attachment's address, or empty for the text itself
    digest     TEXT NOT NULL,
    dumps      TEXT NOT NULL,
    report_id  TEXT NOT NULL,
    mention    BOOLEAN NOT NULL,
    failure    TEXT NOT NULL,
    found_at   BIGINT NOT NULL, -- 0 in a first import
    PRIMARY KEY (project_id, issue_id, comment_id, file)
) WITHOUT ROWID;
CREATE INDEX github_finds_by_issue ON github_finds (issue_id);

-- When GitHub last confirmed an issue. 0 asks for a look in the next run.
CREATE TABLE github_checks (
    issue_id   BIGINT NOT NULL REFERENCES issues ON DELETE CASCADE,
    project_id BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    checked_at BIGINT NOT NULL,
    etag       TEXT NOT NULL,
    PRIMARY KEY (issue_id, project_id)
) WITHOUT ROWID;

-- The closes that have been examined, so that each acts on a cluster once.
CREATE TABLE github_closes (
    issue_id    BIGINT NOT NULL REFERENCES issues ON DELETE CASCADE,
    cluster_id  BIGINT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    closed_at   BIGINT NOT NULL, -- 0 once the issue has been reopened
    fixed       BOOLEAN NOT NULL,
    commit_id   TEXT NOT NULL,
    examined_at BIGINT NOT NULL,
    PRIMARY KEY (issue_id, cluster_id)
) WITHOUT ROWID;
CREATE INDEX github_closes_by_cluster ON github_closes (cluster_id);

CREATE TABLE github_ancestry (
    project_id BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    fix        TEXT NOT NULL,
    build      TEXT NOT NULL,
    has_fix    BOOLEAN NOT NULL,
    PRIMARY KEY (project_id, fix, build)
) WITHOUT ROWID;

CREATE TABLE github_writing (
    project_id BIGINT PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    settings   TEXT NOT NULL
);

CREATE TABLE github_writes (
    project_id BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    issue_id   BIGINT NOT NULL REFERENCES issues ON DELETE CASCADE,
    name       TEXT NOT NULL, -- what was written, such as "comment"
    comment_id BIGINT NOT NULL,
    body       TEXT NOT NULL,
    written_at BIGINT NOT NULL, -- 0 while GitHub's answer is awaited
    PRIMARY KEY (project_id, issue_id, name)
) WITHOUT ROWID;
CREATE INDEX github_writes_by_issue ON github_writes (issue_id);
