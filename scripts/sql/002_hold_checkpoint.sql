-- The last entry whose reservations were written ahead of its flows. While it is above
-- flush_checkpoint, the table `reservation` is newer than the others.
CREATE TABLE IF NOT EXISTS hold_checkpoint (
  unit SMALLINT NOT NULL PRIMARY KEY,
  number BIGINT NOT NULL
) ENGINE = InnoDB
