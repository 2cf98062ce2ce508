"""The tables and the view. Times are seconds since 1970 in UTC."""

FORMAT = 1
QUARTER_S = 900

SCHEMA = """
CREATE TABLE footfall (format INTEGER NOT NULL);
INSERT INTO footfall VALUES ({format});

CREATE TABLE records (
    device {name}, epoch {name}, seq BIGINT NOT NULL, seq_last BIGINT NOT NULL, site {name},
    start_s DOUBLE PRECISION NOT NULL, end_s DOUBLE PRECISION NOT NULL, message TEXT NOT NULL,
    PRIMARY KEY (device, epoch, seq)
);
CREATE TABLE quarters (
    site {name}, start_s BIGINT NOT NULL, line {name}, device {name}, model {name}, revision BIGINT NOT NULL,
    first_s DOUBLE PRECISION NOT NULL, inward BIGINT NOT NULL, outward BIGINT NOT NULL,
    observed_s DOUBLE PRECISION NOT NULL, spread INTEGER NOT NULL, unsynced INTEGER NOT NULL,
    PRIMARY KEY (site, start_s, line, device, model, revision)
);
CREATE TABLE zone_quarters (
    site {name}, start_s BIGINT NOT NULL, zone {name}, entered BIGINT NOT NULL, departed BIGINT NOT NULL,
    dwell_s DOUBLE PRECISION NOT NULL, watched_s DOUBLE PRECISION NOT NULL, person_s DOUBLE PRECISION NOT NULL,
    peak BIGINT NOT NULL,
    PRIMARY KEY (site, start_s, zone)
);
CREATE TABLE trip_quarters (
    site {name}, start_s BIGINT NOT NULL, origin {name}, destination {name}, people BIGINT NOT NULL,
    PRIMARY KEY (site, start_s, origin, destination)
);
CREATE TABLE walk_quarters (
    site {name}, start_s BIGINT NOT NULL, basis {name},
    walked_m DOUBLE PRECISION NOT NULL, walking_s DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (site, start_s, basis)
);
CREATE TABLE tracks (
    device {name}, run {name}, id BIGINT NOT NULL, site {name},
    start_s DOUBLE PRECISION NOT NULL, end_s DOUBLE PRECISION NOT NULL, path TEXT NOT NULL,
    received_s DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (device, run, id)
);
CREATE INDEX tracks_by_site ON tracks (site, start_s);
CREATE INDEX tracks_by_age ON tracks (received_s);
CREATE TABLE latest (
    device {name}, topic {name}, site {name}, message TEXT NOT NULL, received_s DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (device, topic)
);
CREATE TABLE set_aside (
    received_s DOUBLE PRECISION NOT NULL, topic TEXT NOT NULL, reason TEXT NOT NULL, message TEXT NOT NULL
);
CREATE TABLE epochs (device {name}, epoch {name}, newest BIGINT NOT NULL, PRIMARY KEY (device, epoch));
CREATE TABLE gaps (
    device {name}, epoch {name}, seq BIGINT NOT NULL, seq_last BIGINT NOT NULL,
    missing BIGINT NOT NULL, requests INTEGER NOT NULL, due_s DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (device, epoch, seq)
);

CREATE VIEW flows_15min AS
SELECT {time} AS time, start_s, site, line, direction,
    CAST(sum(CASE direction WHEN 'in' THEN inward ELSE outward END) AS BIGINT) AS people,
    sum(observed_s) / {quarter_s} AS coverage, max(spread) AS spread, max(unsynced) AS unsynced
FROM quarters CROSS JOIN (SELECT 'in' AS direction UNION ALL SELECT 'out') AS directions
GROUP BY site, start_s, line, direction
"""


def statements(postgres: bool) -> list[str]:
    name = 'TEXT COLLATE "C" NOT NULL' if postgres else "TEXT NOT NULL"  # this collation is the fastest
    time = "to_timestamp(start_s)" if postgres else "strftime('%Y-%m-%dT%H:%M:%SZ', start_s, 'unixepoch')"
    return SCHEMA.format(format=FORMAT, name=name, time=time, quarter_s=QUARTER_S).split(";")
