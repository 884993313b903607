-- Run from the repository's root: go run ./cmd/directload sql -t < examples/quickstart/load.sql
DROP TABLE IF EXISTS orders;

CREATE TABLE orders (
  id       INT,
  day      DATE,
  customer VARCHAR(40) NOT NULL,
  total    DECIMAL(8,2) NOT NULL,
  PRIMARY KEY (id, day)
) PARTITION BY RANGE COLUMNS (day) (
  PARTITION jan VALUES LESS THAN ('2026-02-01'),
  PARTITION feb VALUES LESS THAN ('2026-03-01'),
  PARTITION later VALUES LESS THAN (MAXVALUE)
);

LOAD DATA /*+ direct(true, 0) */ INFILE 'examples/quickstart/orders.csv'
  INTO TABLE orders PARTITION (jan, feb)
  FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"'
  IGNORE 1 LINES;

SELECT * FROM orders PARTITION (feb) ORDER BY id;
SELECT COUNT(*), SUM(total) FROM orders;
