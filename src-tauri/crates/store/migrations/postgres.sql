-- The team's server holds signed batches, and is trusted with nothing but keeping them.
CREATE TABLE IF NOT EXISTS drillbook_batches (
    n        bigint   GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    chain    text     NOT NULL,
    first    bigint   NOT NULL,
    hash     text     NOT NULL,
    withheld smallint NOT NULL,
    lines    bytea    NOT NULL,
    UNIQUE (chain, first, hash, withheld)
)
