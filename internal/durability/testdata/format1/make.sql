-- This made the folder data. It is a record: the sample is never made again once its format is released.

-- Every type, at its ends and NULL, in a loaded run and in a logged one.
CREATE TABLE every_type (id INT PRIMARY KEY,
  c0 TINYINT, c1 TINYINT UNSIGNED, c2 SMALLINT, c3 MEDIUMINT, c4 INT, c5 INT UNSIGNED, c6 BIGINT, c7 BIGINT UNSIGNED, c8 YEAR,
  c9 BIT(12), c10 DECIMAL(9,2), c11 DECIMAL(18,4), c12 DECIMAL(38,10), c13 DECIMAL(65,30), c14 FLOAT, c15 DOUBLE, c16 DATE,
  c17 DATETIME, c18 DATETIME(6), c19 TIMESTAMP(3), c20 TIME(6), c21 CHAR(4), c22 VARCHAR(20), c23 BINARY(3), c24 VARBINARY(5),
  c25 ENUM('low', 'high'), c26 SET('a', 'b', 'c'), c27 TINYTEXT, c28 TEXT, c29 MEDIUMTEXT, c30 LONGTEXT, c31 TINYBLOB, c32 BLOB,
  c33 MEDIUMBLOB, c34 LONGBLOB, c35 JSON);
INSERT OVERWRITE every_type VALUES
  (1, -128, 0, -32768, -8388608, -2147483648, 0, -9223372036854775808, 0, 1901, b'1', -9999999.99, -0.0001,
   -1234567890123456789012345678.0123456789, '-0.000000000000000000000000000001', -1.5, -2.5e-300, '1000-01-01',
   '1000-01-01 00:00:00', '1969-12-31 23:59:59.999999', '1970-01-01 00:00:01.001', '-838:59:59', '', 'a b ', 'a', X'0001FF',
   'low', '', 't', '', 'm', 'l', '', 'b', 'm', 'l', 'null'),
  (2, 127, 255, 32767, 8388607, 2147483647, 4294967295, 9223372036854775807, 18446744073709551615, 2155, b'101010101010', 0.01,
   99999999999999.9999, 1.5, '99999999999999999999999999999999999.999999999999999999999999999999', 3.25e30, 0.1, '9999-12-31',
   '2024-02-29 23:59:59', '9999-12-31 23:59:59.999999', '2038-01-19 03:14:07.999', '12:34:56.789012', 'añ😀', '日本語', 'xyz', 'z',
   'high', 'a,c', 'tiny', 'tab\there', 'medium', 'line\nend', X'00', X'FFFE', 'mb', 'lb', '{"b": [1, 2.5], "a": "é"}');
INSERT INTO every_type (id) SELECT 3;
INSERT /*+ no_direct */ INTO every_type SELECT id + 10,
  c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20, c21, c22, c23, c24, c25, c26,
  c27, c28, c29, c30, c31, c32, c33, c34, c35 FROM every_type;
CREATE TABLE with_nulls AS SELECT * FROM every_type;

-- Every type that a key can have, as a key, as an index and under KEY's hash.
CREATE TABLE every_key (
  c0 TINYINT, c1 TINYINT UNSIGNED, c2 SMALLINT, c3 MEDIUMINT, c4 INT, c5 INT UNSIGNED, c6 BIGINT, c7 BIGINT UNSIGNED, c8 YEAR,
  c9 BIT(12), c10 DECIMAL(9,2), c11 DECIMAL(18,4), c12 DECIMAL(38,10), c13 DECIMAL(65,30), c14 FLOAT, c15 DOUBLE, c16 DATE,
  c17 DATETIME, c18 DATETIME(6), c19 TIMESTAMP(3), c20 TIME(6), c21 CHAR(4), c22 VARCHAR(20), c23 BINARY(3), c24 VARBINARY(5),
  c25 ENUM('low', 'high'), c26 SET('a', 'b', 'c'),
  PRIMARY KEY (c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13),
  KEY rest (c14, c15, c16, c17, c18, c19, c20, c21, c22, c23, c24, c25, c26)) PARTITION BY KEY () PARTITIONS 13;
INSERT INTO every_key SELECT c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20, c21, c22, c23, c24, c25, c26 FROM every_type WHERE id < 3;
CREATE TABLE every_hash PARTITION BY KEY (c14, c15, c16, c17, c18, c19, c20, c21, c22, c23, c24, c25, c26) PARTITIONS 13 AS SELECT
  c14, c15, c16, c17, c18, c19, c20, c21, c22, c23, c24, c25, c26 FROM every_type WHERE id < 4;

-- Every collation, as a key and under KEY's hash.
CREATE TABLE words (word VARCHAR(20));
INSERT INTO words VALUES ('a'), ('A'), ('á'), ('a '), ('a\t'), (''), ('ss'), ('ß'), ('Zoë'), ('zoe'), ('Ж'), ('中'), ('😀'), ('😁');
CREATE TABLE by_general_ci (word VARCHAR(20) COLLATE utf8mb4_general_ci PRIMARY KEY) PARTITION BY KEY () PARTITIONS 2 IGNORE AS SELECT * FROM words;
CREATE TABLE by_unicode_ci (word VARCHAR(20) COLLATE utf8mb4_unicode_ci PRIMARY KEY) PARTITION BY KEY () PARTITIONS 2 IGNORE AS SELECT * FROM words;
CREATE TABLE by_0900_ai_ci (word VARCHAR(20) COLLATE utf8mb4_0900_ai_ci PRIMARY KEY) PARTITION BY KEY () PARTITIONS 2 IGNORE AS SELECT * FROM words;
CREATE TABLE by_0900_as_ci (word VARCHAR(20) COLLATE utf8mb4_0900_as_ci PRIMARY KEY) PARTITION BY KEY () PARTITIONS 2 IGNORE AS SELECT * FROM words;
CREATE TABLE by_0900_as_cs (word VARCHAR(20) COLLATE utf8mb4_0900_as_cs PRIMARY KEY) PARTITION BY KEY () PARTITIONS 2 IGNORE AS SELECT * FROM words;
CREATE TABLE by_bin (word VARCHAR(20) COLLATE utf8mb4_bin PRIMARY KEY) PARTITION BY KEY () PARTITIONS 2 IGNORE AS SELECT * FROM words;
CREATE TABLE by_0900_bin (word VARCHAR(20) COLLATE utf8mb4_0900_bin PRIMARY KEY) PARTITION BY KEY () PARTITIONS 2 IGNORE AS SELECT * FROM words;

-- Every method of partitioning.
CREATE TABLE numbers (n INT PRIMARY KEY);
INSERT INTO numbers VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8);
CREATE TABLE by_range (n INT, d DATE) PARTITION BY RANGE (YEAR(d)) SUBPARTITION BY HASH (n) SUBPARTITIONS 2
  (PARTITION old VALUES LESS THAN (2000), PARTITION new VALUES LESS THAN MAXVALUE);
INSERT INTO by_range SELECT n - 4, CONCAT(1996 + n, '-06-01') FROM numbers;
CREATE TABLE by_range_columns (n INT, s CHAR(1), PRIMARY KEY (s, n)) PARTITION BY RANGE COLUMNS (s, n)
  (PARTITION p0 VALUES LESS THAN ('m', 4), PARTITION p1 VALUES LESS THAN (MAXVALUE, MAXVALUE));
INSERT INTO by_range_columns SELECT n, 'M' FROM numbers;
CREATE TABLE by_list (n INT) PARTITION BY LIST (n % 3) SUBPARTITION BY KEY (n) SUBPARTITIONS 2
  (PARTITION p0 VALUES IN (0, NULL), PARTITION p1 VALUES IN (DEFAULT));
INSERT INTO by_list SELECT NULLIF(n, 8) FROM numbers;
CREATE TABLE by_list_columns (n INT, s CHAR(1)) PARTITION BY LIST COLUMNS (s, n) (PARTITION p0 VALUES IN (('a', 1), ('b', 2)), PARTITION p1 VALUES IN (('c', 3)));
INSERT INTO by_list_columns VALUES (1, 'A'), (3, 'c'), (2, 'b');

-- Every encoding of a column, and a run of more than one row group.
CREATE TABLE encodings (n INT PRIMARY KEY, same INT, few TEXT, short TEXT, wordy TEXT, sparse TEXT);
INSERT INTO numbers SELECT n + 9 FROM numbers WHERE n + 9 < 2100;
INSERT INTO numbers SELECT n + 18 FROM numbers WHERE n + 18 < 2100;
INSERT INTO numbers SELECT n + 36 FROM numbers WHERE n + 36 < 2100;
INSERT INTO numbers SELECT n + 72 FROM numbers WHERE n + 72 < 2100;
INSERT INTO numbers SELECT n + 144 FROM numbers WHERE n + 144 < 2100;
INSERT INTO numbers SELECT n + 288 FROM numbers WHERE n + 288 < 2100;
INSERT INTO numbers SELECT n + 576 FROM numbers WHERE n + 576 < 2100;
INSERT INTO numbers SELECT n + 1152 FROM numbers WHERE n + 1152 < 2100;
OPTIMIZE TABLE numbers;
INSERT INTO encodings SELECT n, 7, CONCAT('kind ', n % 3), CONCAT('the quick ', n * 7919, ' ironic deposits'),
  IF(n % 8 = 0, REPEAT(CONCAT('again ', n, ' '), 8), CONCAT(n)), IF(n % 5 = 0, CONCAT('n', n), NULL) FROM numbers WHERE n < 300;
CREATE TABLE symbols AS SELECT n,
  CONCAT('quickly ', n * 7919 % 1009, ' final ', n * 104729 % 997, ' ironic ', n * 31 % 89, ' deposits ', n * n % 101, ' sleep ', n * 613 % 503, ' furiously ', n * n % 977, ' along ', n) AS body FROM numbers;
CREATE TABLE long_values AS SELECT n, REPEAT(CONCAT('line ', n, '. '), 150) AS body FROM numbers WHERE n < 3;
CREATE INDEX by_body ON long_values (body(10));

-- Indexes, constraints and ids. REPLACE on a unique key leaves tombstones, in a loaded run and in a logged one.
CREATE TABLE shop (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(10) UNIQUE COMMENT 'shown', size INT DEFAULT 5 CHECK (size > 0), KEY (size));
INSERT OVERWRITE shop (name, size) VALUES ('north', 1), ('south', 2), ('east', NULL), ('west', 2), (NULL, 3);
REPLACE INTO shop (name, size) SELECT 'SOUTH', 7;
REPLACE INTO shop (name) VALUES ('East');
CREATE TABLE sale (id INT PRIMARY KEY, shop INT, receipt INT, UNIQUE KEY (receipt) GLOBAL, FOREIGN KEY (shop) REFERENCES shop (id))
  PARTITION BY RANGE (id) (PARTITION early VALUES LESS THAN (10), PARTITION late VALUES LESS THAN (20));

-- Labels and kept loads.
#! keep sale monday 1,1,101 2,4,102 11,1,111
#! keep sale tuesday 12,4,112 13,6,113

-- Columns that were added and dropped, another database, and a setting.
CREATE DATABASE other;
CREATE TABLE other.altered (id INT PRIMARY KEY, gone INT, stays TEXT);
INSERT OVERWRITE other.altered VALUES (1, 1, 'loaded');
INSERT INTO other.altered VALUES (2, 2, 'logged');
ALTER TABLE other.altered DROP COLUMN gone, ADD COLUMN added INT NOT NULL DEFAULT 42 FIRST;
SET GLOBAL ob_sql_work_area_percentage = 9;

#! oracle
CREATE SEQUENCE s START WITH 10 INCREMENT BY 5;
CREATE TABLE o (id NUMBER DEFAULT s.NEXTVAL, own NUMBER GENERATED BY DEFAULT AS IDENTITY, n NUMBER, exact NUMBER(10, 2), c CHAR(3), v VARCHAR2(5 BYTE), w VARCHAR2(5 CHAR),
  r RAW(4), f BINARY_FLOAT, g BINARY_DOUBLE, d DATE, t TIMESTAMP(6), z TIMESTAMP(3) WITH LOCAL TIME ZONE, long_text CLOB, bytes BLOB,
  PRIMARY KEY (n, c, d, t)) PARTITION BY HASH (n, c, d, t) PARTITIONS 4;
ALTER SESSION SET nls_date_format = 'YYYY-MM-DD HH24:MI:SS';
ALTER SESSION SET nls_timestamp_format = 'YYYY-MM-DD HH24:MI:SS.FF';
INSERT INTO o (n, exact, c, v, w, r, f, g, d, t, z, long_text, bytes) VALUES
  (-1.25e-20, 1.5, 'a', 'ab', 'ééééé', 'r', 1.5, 0.1, '2024-02-29 01:02:03', '2024-02-29 01:02:03.000004', '2024-02-29 01:02:03.005', 'clob', 'blob');
INSERT INTO o (n, c, d, t) SELECT 12345678901234567890123456789012345678, 'xyz', d, t FROM o;

-- All above is in SSTables after this, and what follows stays in the log.
#! reopen
INSERT INTO other.altered VALUES (43, 3, 'in the log');
