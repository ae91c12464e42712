-- The record is `batches`. `chains`, `runs` and `calls` index it; the rest is this installation's.

CREATE TABLE installation (
    -- Names the chains that this database writes. A restore draws a new one.
    log      TEXT    NOT NULL,
    revision INTEGER NOT NULL
) STRICT;
INSERT INTO installation VALUES (lower(hex(randomblob(16))), 0);

CREATE TABLE chains (
    n       INTEGER PRIMARY KEY,
    id      TEXT    NOT NULL UNIQUE,
    topic   TEXT    NOT NULL,
    subject TEXT    NOT NULL,
    signer  TEXT    NOT NULL,
    length  INTEGER NOT NULL,
    hash    TEXT    NOT NULL,
    -- Microseconds since 1970, like every time here.
    last_at INTEGER NOT NULL,
    sealed  INTEGER NOT NULL DEFAULT 0,
    pruned  INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX chains_by_subject ON chains (subject);
CREATE INDEX chains_by_topic ON chains (topic);

CREATE TABLE batches (
    n        INTEGER PRIMARY KEY,
    chain    INTEGER NOT NULL,
    first    INTEGER NOT NULL,
    hash     TEXT    NOT NULL,
    -- Bits: the layers that its entries belong to, and the parts that some entry lacks.
    layers   INTEGER NOT NULL,
    withheld INTEGER NOT NULL,
    -- The lines of an export, as one Zstandard frame.
    lines    BLOB    NOT NULL
) STRICT;
CREATE UNIQUE INDEX batches_in_order ON batches (chain, first);
CREATE INDEX batches_in_outline ON batches (chain, first) WHERE layers & 1;

CREATE TABLE runs (
    chain    INTEGER PRIMARY KEY,
    drill    TEXT    NOT NULL,
    game_day TEXT,
    practice INTEGER NOT NULL,
    started  INTEGER NOT NULL,
    judged   INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    summary  TEXT    NOT NULL
) STRICT;
CREATE INDEX runs_by_start ON runs (started);
CREATE INDEX runs_by_drill ON runs (drill, started);
CREATE INDEX runs_by_game_day ON runs (game_day, started) WHERE game_day IS NOT NULL;
CREATE INDEX runs_unfinished ON runs (chain) WHERE NOT judged;
CREATE INDEX runs_by_revision ON runs (revision);

-- Where the latest snapshot of each call is.
CREATE TABLE calls (
    chain      INTEGER NOT NULL,
    id         INTEGER NOT NULL,
    seq        INTEGER NOT NULL,
    batch      INTEGER NOT NULL,
    pass       INTEGER NOT NULL,
    dependency TEXT    NOT NULL,
    faulted    INTEGER NOT NULL,
    failed     INTEGER NOT NULL,
    began_ms   REAL    NOT NULL,
    ended_ms   REAL,
    PRIMARY KEY (chain, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE trusted_keys (
    key   TEXT PRIMARY KEY,
    label TEXT NOT NULL
) STRICT;

-- How far this database has got with each PostgreSQL server.
CREATE TABLE servers (
    address     TEXT PRIMARY KEY,
    pushed      INTEGER NOT NULL,
    pulled      INTEGER NOT NULL,
    -- The last row seen there. If it is gone, so is the history that the cursors describe.
    anchor      INTEGER NOT NULL,
    anchor_hash TEXT    NOT NULL
) STRICT;
