-- What the folder data holds. Lines that start with #> are what a statement prints.
SHOW TABLES;
#> by_0900_ai_ci
#> by_0900_as_ci
#> by_0900_as_cs
#> by_0900_bin
#> by_bin
#> by_general_ci
#> by_list
#> by_list_columns
#> by_range
#> by_range_columns
#> by_unicode_ci
#> encodings
#> every_hash
#> every_key
#> every_type
#> long_values
#> numbers
#> sale
#> shop
#> symbols
#> with_nulls
#> words
SELECT id, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9 + 0, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20, c21, c22, HEX(c23),
  HEX(c24), c25, c26, c27, c28, c29, c30, HEX(c31), HEX(c32), HEX(c33), HEX(c34), c35 FROM every_type;
#> 1	-128	0	-32768	-8388608	-2147483648	0	-9223372036854775808	0	1901	1	-9999999.99	-0.0001	-1234567890123456789012345678.0123456789	-0.000000000000000000000000000001	-1.5	-2.5e-300	1000-01-01	1000-01-01 00:00:00	1969-12-31 23:59:59.999999	1970-01-01 00:00:01.001	-838:59:59.000000		a b 	610000	0001FF	low		t		m	l		62	6D	6C	null
#> 2	127	255	32767	8388607	2147483647	4294967295	9223372036854775807	18446744073709551615	2155	2730	0.01	99999999999999.9999	1.5000000000	99999999999999999999999999999999999.999999999999999999999999999999	3.25e30	0.1	9999-12-31	2024-02-29 23:59:59	9999-12-31 23:59:59.999999	2038-01-19 03:14:07.999	12:34:56.789012	añ😀	日本語	78797A	7A	high	a,c	tiny	tab\there	medium	line\nend	00	FFFE	6D62	6C62	{"a": "é", "b": [1, 2.5]}
#> 3	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
#> 11	-128	0	-32768	-8388608	-2147483648	0	-9223372036854775808	0	1901	1	-9999999.99	-0.0001	-1234567890123456789012345678.0123456789	-0.000000000000000000000000000001	-1.5	-2.5e-300	1000-01-01	1000-01-01 00:00:00	1969-12-31 23:59:59.999999	1970-01-01 00:00:01.001	-838:59:59.000000		a b 	610000	0001FF	low		t		m	l		62	6D	6C	null
#> 12	127	255	32767	8388607	2147483647	4294967295	9223372036854775807	18446744073709551615	2155	2730	0.01	99999999999999.9999	1.5000000000	99999999999999999999999999999999999.999999999999999999999999999999	3.25e30	0.1	9999-12-31	2024-02-29 23:59:59	9999-12-31 23:59:59.999999	2038-01-19 03:14:07.999	12:34:56.789012	añ😀	日本語	78797A	7A	high	a,c	tiny	tab\there	medium	line\nend	00	FFFE	6D62	6C62	{"a": "é", "b": [1, 2.5]}
#> 13	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
SELECT id, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9 + 0, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20, c21, c22, HEX(c23),
  HEX(c24), c25, c26, c27, c28, c29, c30, HEX(c31), HEX(c32), HEX(c33), HEX(c34), c35 FROM with_nulls;
#> 1	-128	0	-32768	-8388608	-2147483648	0	-9223372036854775808	0	1901	1	-9999999.99	-0.0001	-1234567890123456789012345678.0123456789	-0.000000000000000000000000000001	-1.5	-2.5e-300	1000-01-01	1000-01-01 00:00:00	1969-12-31 23:59:59.999999	1970-01-01 00:00:01.001	-838:59:59.000000		a b 	610000	0001FF	low		t		m	l		62	6D	6C	null
#> 2	127	255	32767	8388607	2147483647	4294967295	9223372036854775807	18446744073709551615	2155	2730	0.01	99999999999999.9999	1.5000000000	99999999999999999999999999999999999.999999999999999999999999999999	3.25e30	0.1	9999-12-31	2024-02-29 23:59:59	9999-12-31 23:59:59.999999	2038-01-19 03:14:07.999	12:34:56.789012	añ😀	日本語	78797A	7A	high	a,c	tiny	tab\there	medium	line\nend	00	FFFE	6D62	6C62	{"a": "é", "b": [1, 2.5]}
#> 3	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
#> 11	-128	0	-32768	-8388608	-2147483648	0	-9223372036854775808	0	1901	1	-9999999.99	-0.0001	-1234567890123456789012345678.0123456789	-0.000000000000000000000000000001	-1.5	-2.5e-300	1000-01-01	1000-01-01 00:00:00	1969-12-31 23:59:59.999999	1970-01-01 00:00:01.001	-838:59:59.000000		a b 	610000	0001FF	low		t		m	l		62	6D	6C	null
#> 12	127	255	32767	8388607	2147483647	4294967295	9223372036854775807	18446744073709551615	2155	2730	0.01	99999999999999.9999	1.5000000000	99999999999999999999999999999999999.999999999999999999999999999999	3.25e30	0.1	9999-12-31	2024-02-29 23:59:59	9999-12-31 23:59:59.999999	2038-01-19 03:14:07.999	12:34:56.789012	añ😀	日本語	78797A	7A	high	a,c	tiny	tab\there	medium	line\nend	00	FFFE	6D62	6C62	{"a": "é", "b": [1, 2.5]}
#> 13	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
SELECT c0, c1, c2, c3, c4, c5, c6, c7, c8, c9 + 0, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20, c21, c22, HEX(c23),
  HEX(c24), c25, c26 FROM every_key;
#> -128	0	-32768	-8388608	-2147483648	0	-9223372036854775808	0	1901	1	-9999999.99	-0.0001	-1234567890123456789012345678.0123456789	-0.000000000000000000000000000001	-1.5	-2.5e-300	1000-01-01	1000-01-01 00:00:00	1969-12-31 23:59:59.999999	1970-01-01 00:00:01.001	-838:59:59.000000		a b 	610000	0001FF	low	
#> 127	255	32767	8388607	2147483647	4294967295	9223372036854775807	18446744073709551615	2155	2730	0.01	99999999999999.9999	1.5000000000	99999999999999999999999999999999999.999999999999999999999999999999	3.25e30	0.1	9999-12-31	2024-02-29 23:59:59	9999-12-31 23:59:59.999999	2038-01-19 03:14:07.999	12:34:56.789012	añ😀	日本語	78797A	7A	high	a,c
SELECT c14, c15, c16, c17, c18, c19, c20, c21, c22, HEX(c23), HEX(c24), c25, c26 FROM every_hash;
#> NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
#> 3.25e30	0.1	9999-12-31	2024-02-29 23:59:59	9999-12-31 23:59:59.999999	2038-01-19 03:14:07.999	12:34:56.789012	añ😀	日本語	78797A	7A	high	a,c
#> -1.5	-2.5e-300	1000-01-01	1000-01-01 00:00:00	1969-12-31 23:59:59.999999	1970-01-01 00:00:01.001	-838:59:59.000000		a b 	610000	0001FF	low	
SELECT * FROM words;
#> a
#> A
#> á
#> a 
#> a\t
#> 
#> ss
#> ß
#> Zoë
#> zoe
#> Ж
#> 中
#> 😀
#> 😁
SELECT CONCAT('[', word, ']') FROM by_general_ci;
#> []
#> [a\t]
#> [a]
#> [ß]
#> [ss]
#> [中]
#> [Zoë]
#> [Ж]
#> [😀]
SELECT word FROM by_general_ci WHERE word = 'ZOE';
#> Zoë
SELECT CONCAT('[', word, ']') FROM by_unicode_ci;
#> []
#> [😀]
#> [😁]
#> [a]
#> [a\t]
#> [ss]
#> [Zoë]
#> [Ж]
#> [中]
SELECT word FROM by_unicode_ci WHERE word = 'ZOE';
#> Zoë
SELECT CONCAT('[', word, ']') FROM by_0900_ai_ci;
#> []
#> [😀]
#> [😁]
#> [a]
#> [a\t]
#> [ss]
#> [Zoë]
#> [a ]
#> [Ж]
#> [中]
SELECT word FROM by_0900_ai_ci WHERE word = 'ZOE';
#> Zoë
SELECT CONCAT('[', word, ']') FROM by_0900_as_ci;
#> [a]
#> [a\t]
#> [ss]
#> [Ж]
#> []
#> [😀]
#> [😁]
#> [á]
#> [a ]
#> [ß]
#> [zoe]
#> [Zoë]
#> [中]
SELECT word FROM by_0900_as_ci WHERE word = 'ZOE';
#> zoe
SELECT CONCAT('[', word, ']') FROM by_0900_as_cs;
#> [😁]
#> [A]
#> [á]
#> [a\t]
#> [a ]
#> [ss]
#> [Ж]
#> []
#> [😀]
#> [a]
#> [ß]
#> [zoe]
#> [Zoë]
#> [中]
SELECT word FROM by_0900_as_cs WHERE word = 'ZOE';
SELECT CONCAT('[', word, ']') FROM by_bin;
#> []
#> [zoe]
#> [ß]
#> [中]
#> [A]
#> [Zoë]
#> [a\t]
#> [a]
#> [ss]
#> [á]
#> [Ж]
#> [😀]
#> [😁]
SELECT word FROM by_bin WHERE word = 'ZOE';
SELECT CONCAT('[', word, ']') FROM by_0900_bin;
#> []
#> [zoe]
#> [ß]
#> [中]
#> [A]
#> [Zoë]
#> [a]
#> [a\t]
#> [a ]
#> [ss]
#> [á]
#> [Ж]
#> [😀]
#> [😁]
SELECT word FROM by_0900_bin WHERE word = 'ZOE';
SELECT * FROM by_range;
#> -4	1996-06-01
#> -2	1998-06-01
#> -3	1997-06-01
#> -1	1999-06-01
#> 0	2000-06-01
#> 2	2002-06-01
#> 4	2004-06-01
#> 1	2001-06-01
#> 3	2003-06-01
SELECT * FROM by_range_columns;
#> 0	M
#> 1	M
#> 2	M
#> 3	M
#> 4	M
#> 5	M
#> 6	M
#> 7	M
#> 8	M
SELECT * FROM by_list;
#> 3
#> 6
#> 0
#> NULL
#> 1
#> 2
#> 4
#> 5
#> 7
SELECT * FROM by_list_columns;
#> 1	A
#> 2	b
#> 3	c
SELECT table_name, partition_name, subpartition_name, table_rows FROM information_schema.partitions WHERE table_rows > 0 AND partition_name IS NOT NULL;
#> by_0900_ai_ci	p0	NULL	7
#> by_0900_ai_ci	p1	NULL	3
#> by_0900_as_ci	p0	NULL	4
#> by_0900_as_ci	p1	NULL	9
#> by_0900_as_cs	p0	NULL	7
#> by_0900_as_cs	p1	NULL	7
#> by_0900_bin	p0	NULL	4
#> by_0900_bin	p1	NULL	10
#> by_bin	p0	NULL	4
#> by_bin	p1	NULL	9
#> by_general_ci	p0	NULL	6
#> by_general_ci	p1	NULL	3
#> by_list	p0	p0sp0	2
#> by_list	p0	p0sp1	2
#> by_list	p1	p1sp0	4
#> by_list	p1	p1sp1	1
#> by_list_columns	p0	NULL	2
#> by_list_columns	p1	NULL	1
#> by_range	old	oldsp0	2
#> by_range	old	oldsp1	2
#> by_range	new	newsp0	3
#> by_range	new	newsp1	2
#> by_range_columns	p0	NULL	4
#> by_range_columns	p1	NULL	5
#> by_unicode_ci	p0	NULL	7
#> by_unicode_ci	p1	NULL	2
#> every_hash	p2	NULL	1
#> every_hash	p7	NULL	1
#> every_hash	p12	NULL	1
#> every_key	p7	NULL	2
#> sale	early	NULL	2
#> sale	late	NULL	2

SELECT * FROM shop;
#> 1	north	1
#> 4	west	2
#> 5	NULL	3
#> 6	SOUTH	7
#> 7	East	5
SELECT id FROM shop WHERE name = 'south';
#> 6
SELECT id FROM shop WHERE size = 2;
#> 4
SELECT * FROM sale;
#> 1	1	101
#> 2	4	102
#> 12	4	112
#> 13	6	113
SELECT * FROM other.altered;
#> 42	1	loaded
#> 42	2	logged
#> 43	3	in the log
SELECT @@global.ob_sql_work_area_percentage;
#> 9
SELECT * FROM encodings;
#> 0	7	kind 0	the quick 0 ironic deposits	again 0 again 0 again 0 again 0 again 0 again 0 again 0 again 0 	n0
#> 1	7	kind 1	the quick 7919 ironic deposits	1	NULL
#> 2	7	kind 2	the quick 15838 ironic deposits	2	NULL
#> 3	7	kind 0	the quick 23757 ironic deposits	3	NULL
#> 4	7	kind 1	the quick 31676 ironic deposits	4	NULL
#> 5	7	kind 2	the quick 39595 ironic deposits	5	n5
#> 6	7	kind 0	the quick 47514 ironic deposits	6	NULL
#> 7	7	kind 1	the quick 55433 ironic deposits	7	NULL
#> 8	7	kind 2	the quick 63352 ironic deposits	again 8 again 8 again 8 again 8 again 8 again 8 again 8 again 8 	NULL
#> 9	7	kind 0	the quick 71271 ironic deposits	9	NULL
#> 10	7	kind 1	the quick 79190 ironic deposits	10	n10
#> 11	7	kind 2	the quick 87109 ironic deposits	11	NULL
#> 12	7	kind 0	the quick 95028 ironic deposits	12	NULL
#> 13	7	kind 1	the quick 102947 ironic deposits	13	NULL
#> 14	7	kind 2	the quick 110866 ironic deposits	14	NULL
#> 15	7	kind 0	the quick 118785 ironic deposits	15	n15
#> 16	7	kind 1	the quick 126704 ironic deposits	again 16 again 16 again 16 again 16 again 16 again 16 again 16 again 16 	NULL
#> 17	7	kind 2	the quick 134623 ironic deposits	17	NULL
#> 18	7	kind 0	the quick 142542 ironic deposits	18	NULL
#> 19	7	kind 1	the quick 150461 ironic deposits	19	NULL
#> 20	7	kind 2	the quick 158380 ironic deposits	20	n20
#> 21	7	kind 0	the quick 166299 ironic deposits	21	NULL
#> 22	7	kind 1	the quick 174218 ironic deposits	22	NULL
#> 23	7	kind 2	the quick 182137 ironic deposits	23	NULL
#> 24	7	kind 0	the quick 190056 ironic deposits	again 24 again 24 again 24 again 24 again 24 again 24 again 24 again 24 	NULL
#> 25	7	kind 1	the quick 197975 ironic deposits	25	n25
#> 26	7	kind 2	the quick 205894 ironic deposits	26	NULL
#> 27	7	kind 0	the quick 213813 ironic deposits	27	NULL
#> 28	7	kind 1	the quick 221732 ironic deposits	28	NULL
#> 29	7	kind 2	the quick 229651 ironic deposits	29	NULL
#> 30	7	kind 0	the quick 237570 ironic deposits	30	n30
#> 31	7	kind 1	the quick 245489 ironic deposits	31	NULL
#> 32	7	kind 2	the quick 253408 ironic deposits	again 32 again 32 again 32 again 32 again 32 again 32 again 32 again 32 	NULL
#> 33	7	kind 0	the quick 261327 ironic deposits	33	NULL
#> 34	7	kind 1	the quick 269246 ironic deposits	34	NULL
#> 35	7	kind 2	the quick 277165 ironic deposits	35	n35
#> 36	7	kind 0	the quick 285084 ironic deposits	36	NULL
#> 37	7	kind 1	the quick 293003 ironic deposits	37	NULL
#> 38	7	kind 2	the quick 300922 ironic deposits	38	NULL
#> 39	7	kind 0	the quick 308841 ironic deposits	39	NULL
#> 40	7	kind 1	the quick 316760 ironic deposits	again 40 again 40 again 40 again 40 again 40 again 40 again 40 again 40 	n40
#> 41	7	kind 2	the quick 324679 ironic deposits	41	NULL
#> 42	7	kind 0	the quick 332598 ironic deposits	42	NULL
#> 43	7	kind 1	the quick 340517 ironic deposits	43	NULL
#> 44	7	kind 2	the quick 348436 ironic deposits	44	NULL
#> 45	7	kind 0	the quick 356355 ironic deposits	45	n45
#> 46	7	kind 1	the quick 364274 ironic deposits	46	NULL
#> 47	7	kind 2	the quick 372193 ironic deposits	47	NULL
#> 48	7	kind 0	the quick 380112 ironic deposits	again 48 again 48 again 48 again 48 again 48 again 48 again 48 again 48 	NULL
#> 49	7	kind 1	the quick 388031 ironic deposits	49	NULL
#> 50	7	kind 2	the quick 395950 ironic deposits	50	n50
#> 51	7	kind 0	the quick 403869 ironic deposits	51	NULL
#> 52	7	kind 1	the quick 411788 ironic deposits	52	NULL
#> 53	7	kind 2	the quick 419707 ironic deposits	53	NULL
#> 54	7	kind 0	the quick 427626 ironic deposits	54	NULL
#> 55	7	kind 1	the quick 435545 ironic deposits	55	n55
#> 56	7	kind 2	the quick 443464 ironic deposits	again 56 again 56 again 56 again 56 again 56 again 56 again 56 again 56 	NULL
#> 57	7	kind 0	the quick 451383 ironic deposits	57	NULL
#> 58	7	kind 1	the quick 459302 ironic deposits	58	NULL
#> 59	7	kind 2	the quick 467221 ironic deposits	59	NULL
#> 60	7	kind 0	the quick 475140 ironic deposits	60	n60
#> 61	7	kind 1	the quick 483059 ironic deposits	61	NULL
#> 62	7	kind 2	the quick 490978 ironic deposits	62	NULL
#> 63	7	kind 0	the quick 498897 ironic deposits	63	NULL
#> 64	7	kind 1	the quick 506816 ironic deposits	again 64 again 64 again 64 again 64 again 64 again 64 again 64 again 64 	NULL
#> 65	7	kind 2	the quick 514735 ironic deposits	65	n65
#> 66	7	kind 0	the quick 522654 ironic deposits	66	NULL
#> 67	7	kind 1	the quick 530573 ironic deposits	67	NULL
#> 68	7	kind 2	the quick 538492 ironic deposits	68	NULL
#> 69	7	kind 0	the quick 546411 ironic deposits	69	NULL
#> 70	7	kind 1	the quick 554330 ironic deposits	70	n70
#> 71	7	kind 2	the quick 562249 ironic deposits	71	NULL
#> 72	7	kind 0	the quick 570168 ironic deposits	again 72 again 72 again 72 again 72 again 72 again 72 again 72 again 72 	NULL
#> 73	7	kind 1	the quick 578087 ironic deposits	73	NULL
#> 74	7	kind 2	the quick 586006 ironic deposits	74	NULL
#> 75	7	kind 0	the quick 593925 ironic deposits	75	n75
#> 76	7	kind 1	the quick 601844 ironic deposits	76	NULL
#> 77	7	kind 2	the quick 609763 ironic deposits	77	NULL
#> 78	7	kind 0	the quick 617682 ironic deposits	78	NULL
#> 79	7	kind 1	the quick 625601 ironic deposits	79	NULL
#> 80	7	kind 2	the quick 633520 ironic deposits	again 80 again 80 again 80 again 80 again 80 again 80 again 80 again 80 	n80
#> 81	7	kind 0	the quick 641439 ironic deposits	81	NULL
#> 82	7	kind 1	the quick 649358 ironic deposits	82	NULL
#> 83	7	kind 2	the quick 657277 ironic deposits	83	NULL
#> 84	7	kind 0	the quick 665196 ironic deposits	84	NULL
#> 85	7	kind 1	the quick 673115 ironic deposits	85	n85
#> 86	7	kind 2	the quick 681034 ironic deposits	86	NULL
#> 87	7	kind 0	the quick 688953 ironic deposits	87	NULL
#> 88	7	kind 1	the quick 696872 ironic deposits	again 88 again 88 again 88 again 88 again 88 again 88 again 88 again 88 	NULL
#> 89	7	kind 2	the quick 704791 ironic deposits	89	NULL
#> 90	7	kind 0	the quick 712710 ironic deposits	90	n90
#> 91	7	kind 1	the quick 720629 ironic deposits	91	NULL
#> 92	7	kind 2	the quick 728548 ironic deposits	92	NULL
#> 93	7	kind 0	the quick 736467 ironic deposits	93	NULL
#> 94	7	kind 1	the quick 744386 ironic deposits	94	NULL
#> 95	7	kind 2	the quick 752305 ironic deposits	95	n95
#> 96	7	kind 0	the quick 760224 ironic deposits	again 96 again 96 again 96 again 96 again 96 again 96 again 96 again 96 	NULL
#> 97	7	kind 1	the quick 768143 ironic deposits	97	NULL
#> 98	7	kind 2	the quick 776062 ironic deposits	98	NULL
#> 99	7	kind 0	the quick 783981 ironic deposits	99	NULL
#> 100	7	kind 1	the quick 791900 ironic deposits	100	n100
#> 101	7	kind 2	the quick 799819 ironic deposits	101	NULL
#> 102	7	kind 0	the quick 807738 ironic deposits	102	NULL
#> 103	7	kind 1	the quick 815657 ironic deposits	103	NULL
#> 104	7	kind 2	the quick 823576 ironic deposits	again 104 again 104 again 104 again 104 again 104 again 104 again 104 again 104 	NULL
#> 105	7	kind 0	the quick 831495 ironic deposits	105	n105
#> 106	7	kind 1	the quick 839414 ironic deposits	106	NULL
#> 107	7	kind 2	the quick 847333 ironic deposits	107	NULL
#> 108	7	kind 0	the quick 855252 ironic deposits	108	NULL
#> 109	7	kind 1	the quick 863171 ironic deposits	109	NULL
#> 110	7	kind 2	the quick 871090 ironic deposits	110	n110
#> 111	7	kind 0	the quick 879009 ironic deposits	111	NULL
#> 112	7	kind 1	the quick 886928 ironic deposits	again 112 again 112 again 112 again 112 again 112 again 112 again 112 again 112 	NULL
#> 113	7	kind 2	the quick 894847 ironic deposits	113	NULL
#> 114	7	kind 0	the quick 902766 ironic deposits	114	NULL
#> 115	7	kind 1	the quick 910685 ironic deposits	115	n115
#> 116	7	kind 2	the quick 918604 ironic deposits	116	NULL
#> 117	7	kind 0	the quick 926523 ironic deposits	117	NULL
#> 118	7	kind 1	the quick 934442 ironic deposits	118	NULL
#> 119	7	kind 2	the quick 942361 ironic deposits	119	NULL
#> 120	7	kind 0	the quick 950280 ironic deposits	again 120 again 120 again 120 again 120 again 120 again 120 again 120 again 120 	n120
#> 121	7	kind 1	the quick 958199 ironic deposits	121	NULL
#> 122	7	kind 2	the quick 966118 ironic deposits	122	NULL
#> 123	7	kind 0	the quick 974037 ironic deposits	123	NULL
#> 124	7	kind 1	the quick 981956 ironic deposits	124	NULL
#> 125	7	kind 2	the quick 989875 ironic deposits	125	n125
#> 126	7	kind 0	the quick 997794 ironic deposits	126	NULL
#> 127	7	kind 1	the quick 1005713 ironic deposits	127	NULL
#> 128	7	kind 2	the quick 1013632 ironic deposits	again 128 again 128 again 128 again 128 again 128 again 128 again 128 again 128 	NULL
#> 129	7	kind 0	the quick 1021551 ironic deposits	129	NULL
#> 130	7	kind 1	the quick 1029470 ironic deposits	130	n130
#> 131	7	kind 2	the quick 1037389 ironic deposits	131	NULL
#> 132	7	kind 0	the quick 1045308 ironic deposits	132	NULL
#> 133	7	kind 1	the quick 1053227 ironic deposits	133	NULL
#> 134	7	kind 2	the quick 1061146 ironic deposits	134	NULL
#> 135	7	kind 0	the quick 1069065 ironic deposits	135	n135
#> 136	7	kind 1	the quick 1076984 ironic deposits	again 136 again 136 again 136 again 136 again 136 again 136 again 136 again 136 	NULL
#> 137	7	kind 2	the quick 1084903 ironic deposits	137	NULL
#> 138	7	kind 0	the quick 1092822 ironic deposits	138	NULL
#> 139	7	kind 1	the quick 1100741 ironic deposits	139	NULL
#> 140	7	kind 2	the quick 1108660 ironic deposits	140	n140
#> 141	7	kind 0	the quick 1116579 ironic deposits	141	NULL
#> 142	7	kind 1	the quick 1124498 ironic deposits	142	NULL
#> 143	7	kind 2	the quick 1132417 ironic deposits	143	NULL
#> 144	7	kind 0	the quick 1140336 ironic deposits	again 144 again 144 again 144 again 144 again 144 again 144 again 144 again 144 	NULL
#> 145	7	kind 1	the quick 1148255 ironic deposits	145	n145
#> 146	7	kind 2	the quick 1156174 ironic deposits	146	NULL
#> 147	7	kind 0	the quick 1164093 ironic deposits	147	NULL
#> 148	7	kind 1	the quick 1172012 ironic deposits	148	NULL
#> 149	7	kind 2	the quick 1179931 ironic deposits	149	NULL
#> 150	7	kind 0	the quick 1187850 ironic deposits	150	n150
#> 151	7	kind 1	the quick 1195769 ironic deposits	151	NULL
#> 152	7	kind 2	the quick 1203688 ironic deposits	again 152 again 152 again 152 again 152 again 152 again 152 again 152 again 152 	NULL
#> 153	7	kind 0	the quick 1211607 ironic deposits	153	NULL
#> 154	7	kind 1	the quick 1219526 ironic deposits	154	NULL
#> 155	7	kind 2	the quick 1227445 ironic deposits	155	n155
#> 156	7	kind 0	the quick 1235364 ironic deposits	156	NULL
#> 157	7	kind 1	the quick 1243283 ironic deposits	157	NULL
#> 158	7	kind 2	the quick 1251202 ironic deposits	158	NULL
#> 159	7	kind 0	the quick 1259121 ironic deposits	159	NULL
#> 160	7	kind 1	the quick 1267040 ironic deposits	again 160 again 160 again 160 again 160 again 160 again 160 again 160 again 160 	n160
#> 161	7	kind 2	the quick 1274959 ironic deposits	161	NULL
#> 162	7	kind 0	the quick 1282878 ironic deposits	162	NULL
#> 163	7	kind 1	the quick 1290797 ironic deposits	163	NULL
#> 164	7	kind 2	the quick 1298716 ironic deposits	164	NULL
#> 165	7	kind 0	the quick 1306635 ironic deposits	165	n165
#> 166	7	kind 1	the quick 1314554 ironic deposits	166	NULL
#> 167	7	kind 2	the quick 1322473 ironic deposits	167	NULL
#> 168	7	kind 0	the quick 1330392 ironic deposits	again 168 again 168 again 168 again 168 again 168 again 168 again 168 again 168 	NULL
#> 169	7	kind 1	the quick 1338311 ironic deposits	169	NULL
#> 170	7	kind 2	the quick 1346230 ironic deposits	170	n170
#> 171	7	kind 0	the quick 1354149 ironic deposits	171	NULL
#> 172	7	kind 1	the quick 1362068 ironic deposits	172	NULL
#> 173	7	kind 2	the quick 1369987 ironic deposits	173	NULL
#> 174	7	kind 0	the quick 1377906 ironic deposits	174	NULL
#> 175	7	kind 1	the quick 1385825 ironic deposits	175	n175
#> 176	7	kind 2	the quick 1393744 ironic deposits	again 176 again 176 again 176 again 176 again 176 again 176 again 176 again 176 	NULL
#> 177	7	kind 0	the quick 1401663 ironic deposits	177	NULL
#> 178	7	kind 1	the quick 1409582 ironic deposits	178	NULL
#> 179	7	kind 2	the quick 1417501 ironic deposits	179	NULL
#> 180	7	kind 0	the quick 1425420 ironic deposits	180	n180
#> 181	7	kind 1	the quick 1433339 ironic deposits	181	NULL
#> 182	7	kind 2	the quick 1441258 ironic deposits	182	NULL
#> 183	7	kind 0	the quick 1449177 ironic deposits	183	NULL
#> 184	7	kind 1	the quick 1457096 ironic deposits	again 184 again 184 again 184 again 184 again 184 again 184 again 184 again 184 	NULL
#> 185	7	kind 2	the quick 1465015 ironic deposits	185	n185
#> 186	7	kind 0	the quick 1472934 ironic deposits	186	NULL
#> 187	7	kind 1	the quick 1480853 ironic deposits	187	NULL
#> 188	7	kind 2	the quick 1488772 ironic deposits	188	NULL
#> 189	7	kind 0	the quick 1496691 ironic deposits	189	NULL
#> 190	7	kind 1	the quick 1504610 ironic deposits	190	n190
#> 191	7	kind 2	the quick 1512529 ironic deposits	191	NULL
#> 192	7	kind 0	the quick 1520448 ironic deposits	again 192 again 192 again 192 again 192 again 192 again 192 again 192 again 192 	NULL
#> 193	7	kind 1	the quick 1528367 ironic deposits	193	NULL
#> 194	7	kind 2	the quick 1536286 ironic deposits	194	NULL
#> 195	7	kind 0	the quick 1544205 ironic deposits	195	n195
#> 196	7	kind 1	the quick 1552124 ironic deposits	196	NULL
#> 197	7	kind 2	the quick 1560043 ironic deposits	197	NULL
#> 198	7	kind 0	the quick 1567962 ironic deposits	198	NULL
#> 199	7	kind 1	the quick 1575881 ironic deposits	199	NULL
#> 200	7	kind 2	the quick 1583800 ironic deposits	again 200 again 200 again 200 again 200 again 200 again 200 again 200 again 200 	n200
#> 201	7	kind 0	the quick 1591719 ironic deposits	201	NULL
#> 202	7	kind 1	the quick 1599638 ironic deposits	202	NULL
#> 203	7	kind 2	the quick 1607557 ironic deposits	203	NULL
#> 204	7	kind 0	the quick 1615476 ironic deposits	204	NULL
#> 205	7	kind 1	the quick 1623395 ironic deposits	205	n205
#> 206	7	kind 2	the quick 1631314 ironic deposits	206	NULL
#> 207	7	kind 0	the quick 1639233 ironic deposits	207	NULL
#> 208	7	kind 1	the quick 1647152 ironic deposits	again 208 again 208 again 208 again 208 again 208 again 208 again 208 again 208 	NULL
#> 209	7	kind 2	the quick 1655071 ironic deposits	209	NULL
#> 210	7	kind 0	the quick 1662990 ironic deposits	210	n210
#> 211	7	kind 1	the quick 1670909 ironic deposits	211	NULL
#> 212	7	kind 2	the quick 1678828 ironic deposits	212	NULL
#> 213	7	kind 0	the quick 1686747 ironic deposits	213	NULL
#> 214	7	kind 1	the quick 1694666 ironic deposits	214	NULL
#> 215	7	kind 2	the quick 1702585 ironic deposits	215	n215
#> 216	7	kind 0	the quick 1710504 ironic deposits	again 216 again 216 again 216 again 216 again 216 again 216 again 216 again 216 	NULL
#> 217	7	kind 1	the quick 1718423 ironic deposits	217	NULL
#> 218	7	kind 2	the quick 1726342 ironic deposits	218	NULL
#> 219	7	kind 0	the quick 1734261 ironic deposits	219	NULL
#> 220	7	kind 1	the quick 1742180 ironic deposits	220	n220
#> 221	7	kind 2	the quick 1750099 ironic deposits	221	NULL
#> 222	7	kind 0	the quick 1758018 ironic deposits	222	NULL
#> 223	7	kind 1	the quick 1765937 ironic deposits	223	NULL
#> 224	7	kind 2	the quick 1773856 ironic deposits	again 224 again 224 again 224 again 224 again 224 again 224 again 224 again 224 	NULL
#> 225	7	kind 0	the quick 1781775 ironic deposits	225	n225
#> 226	7	kind 1	the quick 1789694 ironic deposits	226	NULL
#> 227	7	kind 2	the quick 1797613 ironic deposits	227	NULL
#> 228	7	kind 0	the quick 1805532 ironic deposits	228	NULL
#> 229	7	kind 1	the quick 1813451 ironic deposits	229	NULL
#> 230	7	kind 2	the quick 1821370 ironic deposits	230	n230
#> 231	7	kind 0	the quick 1829289 ironic deposits	231	NULL
#> 232	7	kind 1	the quick 1837208 ironic deposits	again 232 again 232 again 232 again 232 again 232 again 232 again 232 again 232 	NULL
#> 233	7	kind 2	the quick 1845127 ironic deposits	233	NULL
#> 234	7	kind 0	the quick 1853046 ironic deposits	234	NULL
#> 235	7	kind 1	the quick 1860965 ironic deposits	235	n235
#> 236	7	kind 2	the quick 1868884 ironic deposits	236	NULL
#> 237	7	kind 0	the quick 1876803 ironic deposits	237	NULL
#> 238	7	kind 1	the quick 1884722 ironic deposits	238	NULL
#> 239	7	kind 2	the quick 1892641 ironic deposits	239	NULL
#> 240	7	kind 0	the quick 1900560 ironic deposits	again 240 again 240 again 240 again 240 again 240 again 240 again 240 again 240 	n240
#> 241	7	kind 1	the quick 1908479 ironic deposits	241	NULL
#> 242	7	kind 2	the quick 1916398 ironic deposits	242	NULL
#> 243	7	kind 0	the quick 1924317 ironic deposits	243	NULL
#> 244	7	kind 1	the quick 1932236 ironic deposits	244	NULL
#> 245	7	kind 2	the quick 1940155 ironic deposits	245	n245
#> 246	7	kind 0	the quick 1948074 ironic deposits	246	NULL
#> 247	7	kind 1	the quick 1955993 ironic deposits	247	NULL
#> 248	7	kind 2	the quick 1963912 ironic deposits	again 248 again 248 again 248 again 248 again 248 again 248 again 248 again 248 	NULL
#> 249	7	kind 0	the quick 1971831 ironic deposits	249	NULL
#> 250	7	kind 1	the quick 1979750 ironic deposits	250	n250
#> 251	7	kind 2	the quick 1987669 ironic deposits	251	NULL
#> 252	7	kind 0	the quick 1995588 ironic deposits	252	NULL
#> 253	7	kind 1	the quick 2003507 ironic deposits	253	NULL
#> 254	7	kind 2	the quick 2011426 ironic deposits	254	NULL
#> 255	7	kind 0	the quick 2019345 ironic deposits	255	n255
#> 256	7	kind 1	the quick 2027264 ironic deposits	again 256 again 256 again 256 again 256 again 256 again 256 again 256 again 256 	NULL
#> 257	7	kind 2	the quick 2035183 ironic deposits	257	NULL
#> 258	7	kind 0	the quick 2043102 ironic deposits	258	NULL
#> 259	7	kind 1	the quick 2051021 ironic deposits	259	NULL
#> 260	7	kind 2	the quick 2058940 ironic deposits	260	n260
#> 261	7	kind 0	the quick 2066859 ironic deposits	261	NULL
#> 262	7	kind 1	the quick 2074778 ironic deposits	262	NULL
#> 263	7	kind 2	the quick 2082697 ironic deposits	263	NULL
#> 264	7	kind 0	the quick 2090616 ironic deposits	again 264 again 264 again 264 again 264 again 264 again 264 again 264 again 264 	NULL
#> 265	7	kind 1	the quick 2098535 ironic deposits	265	n265
#> 266	7	kind 2	the quick 2106454 ironic deposits	266	NULL
#> 267	7	kind 0	the quick 2114373 ironic deposits	267	NULL
#> 268	7	kind 1	the quick 2122292 ironic deposits	268	NULL
#> 269	7	kind 2	the quick 2130211 ironic deposits	269	NULL
#> 270	7	kind 0	the quick 2138130 ironic deposits	270	n270
#> 271	7	kind 1	the quick 2146049 ironic deposits	271	NULL
#> 272	7	kind 2	the quick 2153968 ironic deposits	again 272 again 272 again 272 again 272 again 272 again 272 again 272 again 272 	NULL
#> 273	7	kind 0	the quick 2161887 ironic deposits	273	NULL
#> 274	7	kind 1	the quick 2169806 ironic deposits	274	NULL
#> 275	7	kind 2	the quick 2177725 ironic deposits	275	n275
#> 276	7	kind 0	the quick 2185644 ironic deposits	276	NULL
#> 277	7	kind 1	the quick 2193563 ironic deposits	277	NULL
#> 278	7	kind 2	the quick 2201482 ironic deposits	278	NULL
#> 279	7	kind 0	the quick 2209401 ironic deposits	279	NULL
#> 280	7	kind 1	the quick 2217320 ironic deposits	again 280 again 280 again 280 again 280 again 280 again 280 again 280 again 280 	n280
#> 281	7	kind 2	the quick 2225239 ironic deposits	281	NULL
#> 282	7	kind 0	the quick 2233158 ironic deposits	282	NULL
#> 283	7	kind 1	the quick 2241077 ironic deposits	283	NULL
#> 284	7	kind 2	the quick 2248996 ironic deposits	284	NULL
#> 285	7	kind 0	the quick 2256915 ironic deposits	285	n285
#> 286	7	kind 1	the quick 2264834 ironic deposits	286	NULL
#> 287	7	kind 2	the quick 2272753 ironic deposits	287	NULL
#> 288	7	kind 0	the quick 2280672 ironic deposits	again 288 again 288 again 288 again 288 again 288 again 288 again 288 again 288 	NULL
#> 289	7	kind 1	the quick 2288591 ironic deposits	289	NULL
#> 290	7	kind 2	the quick 2296510 ironic deposits	290	n290
#> 291	7	kind 0	the quick 2304429 ironic deposits	291	NULL
#> 292	7	kind 1	the quick 2312348 ironic deposits	292	NULL
#> 293	7	kind 2	the quick 2320267 ironic deposits	293	NULL
#> 294	7	kind 0	the quick 2328186 ironic deposits	294	NULL
#> 295	7	kind 1	the quick 2336105 ironic deposits	295	n295
#> 296	7	kind 2	the quick 2344024 ironic deposits	again 296 again 296 again 296 again 296 again 296 again 296 again 296 again 296 	NULL
#> 297	7	kind 0	the quick 2351943 ironic deposits	297	NULL
#> 298	7	kind 1	the quick 2359862 ironic deposits	298	NULL
#> 299	7	kind 2	the quick 2367781 ironic deposits	299	NULL
SELECT * FROM long_values;
#> 0	line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. line 0. 
#> 1	line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. line 1. 
#> 2	line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. line 2. 
SELECT COUNT(*), COUNT(DISTINCT n), MIN(n), MAX(n) FROM numbers;
#> 2100	2100	0	2099
SELECT COUNT(*), COUNT(DISTINCT n), MIN(n), MAX(n) FROM symbols WHERE HEX(body) = HEX(
  CONCAT('quickly ', n * 7919 % 1009, ' final ', n * 104729 % 997, ' ironic ', n * 31 % 89, ' deposits ', n * n % 101, ' sleep ', n * 613 % 503, ' furiously ', n * n % 977, ' along ', n));
#> 2100	2100	0	2099

-- The constraints, counters, labels and kept rows still work.
INSERT INTO shop (name) VALUES ('new');
SELECT * FROM shop WHERE name = 'new';
#> 8	new	5
INSERT INTO shop (name) VALUES ('NORTH');
#> ERROR 1062
INSERT INTO shop (size) VALUES (0);
#> ERROR 3819
INSERT INTO sale VALUES (3, 2, 103);
#> ERROR 1452
INSERT INTO sale VALUES (3, 1, 112);
#> ERROR 1062
#! keep sale monday 1,1,101 2,4,102 11,1,111
#> already loaded: 3
#! revert sale
SELECT * FROM sale;
#> 1	1	101
#> 2	4	102
#> 11	1	111
OPTIMIZE TABLE shop;
SELECT id FROM shop;
#> 1
#> 4
#> 5
#> 6
#> 7
#> 8

#! oracle
ALTER SESSION SET nls_date_format = 'YYYY-MM-DD HH24:MI:SS';
ALTER SESSION SET nls_timestamp_format = 'YYYY-MM-DD HH24:MI:SS.FF';
INSERT INTO o (n, c, d, t) SELECT 0, 'new', d, t FROM o WHERE n < 0;
SELECT * FROM o;
#> 20	3	0	NULL	new	NULL	NULL	NULL	NULL	NULL	2024-02-29 01:02:03	2024-02-29 01:02:03.000004	NULL	NULL	NULL
#> 10	1	-0.0000000000000000000125	1.5	a  	ab	ééééé	r	1.5	0.1	2024-02-29 01:02:03	2024-02-29 01:02:03.000004	2024-02-29 01:02:03.005	clob	blob
#> 15	2	12345678901234567890123456789012345678	NULL	xyz	NULL	NULL	NULL	NULL	NULL	2024-02-29 01:02:03	2024-02-29 01:02:03.000004	NULL	NULL	NULL
